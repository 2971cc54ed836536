package storage

// Function is a PL/pgSQL function that belongs to a queue. Its name is the queue's and a suffix.
type Function struct {
	Suffix    string
	Arguments []Argument
	Returns   string // SQL, with whatever else comes before the body
	Body      string
	// Trigger, if it is set, is when the queue's table calls the function: what follows the trigger's name, with %s for the table.
	Trigger string
}

// Argument is one that can be left out. Type and Default are SQL. The JSON form is part of the record that users commit.
type Argument struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Default string `json:"-"`
}

// The suffixes of the functions.
const (
	EnqueueFunction = "_q_enqueue"
	CountFunction   = "_q_count"
)

// MostArguments is how many PostgreSQL allows a function.
const MostArguments = 100
