package kinds

type Word string

type Words []string

type Box[T any] struct{ Value T }
