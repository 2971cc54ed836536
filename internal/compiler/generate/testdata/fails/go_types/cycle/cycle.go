package cycle

import _ "example.com/user/go_types/gen"

type Word string
