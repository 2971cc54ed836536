package model

// AppFile is one file of the application's schema, as sqlc should read it.
type AppFile struct {
	File string // relative to the project's folder, with forward slashes
	// SQL holds the file's tables, views, types, functions, schemas and
	// extensions on their original lines. Everything else is blank, as is
	// whatever belongs to the queues' namespace or is built on a queue.
	SQL string
}
