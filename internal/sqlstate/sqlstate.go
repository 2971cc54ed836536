// Package sqlstate reads the code of an error from PostgreSQL, through any driver.
package sqlstate

import "errors"

// Code is the SQLSTATE of an error from the server, or empty.
func Code(err error) string {
	if coded, ok := errors.AsType[interface {
		error
		SQLState() string
	}](err); ok {
		return coded.SQLState()
	}
	return ""
}

// Class is the first two characters of Code.
func Class(err error) string {
	code := Code(err)
	return code[:min(2, len(code))]
}
