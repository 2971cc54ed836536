package deep

type Word string
