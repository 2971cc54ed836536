package goname

import "regexp"

// Package is what the generated package declares besides the users' own names.
var Package = []string{"Client", "NewClient", "Handlers", "NewWorker", "Migrate", "ProviderSet"}

var clientMethod = regexp.MustCompile(`^With(out)?[A-Z]`)

// IsClientMethod reports whether a name is kept for the methods that the client has beside its queues, or may get.
func IsClientMethod(name string) bool { return clientMethod.MatchString(name) }
