package main

type Word string

func main() {}
