package option

var uniquePer = &Option{name: "unique_per"}
