package option

var secret = &Option{name: "secret"}
