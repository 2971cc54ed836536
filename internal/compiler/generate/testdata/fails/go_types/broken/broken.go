package broken

type Word strin
