package option

var missed = &Option{name: "missed"}
