// Package format versions what qgen stores in a database.
package format

import "fmt"

// Version is the newest format of the control tables and the queues that this code knows.
// It rises only with an upgrade that older code would misread; one that only adds leaves it.
const Version = 1

// RecentErrors is how many of its last errors a message keeps, beside the first.
const RecentErrors = 29

// Check refuses a format that is newer.
func Check(stored int32) error {
	if stored > Version {
		return fmt.Errorf("a newer qgen has upgraded this database to format %d, and this one knows only %d; upgrade qgen, generate and build again", stored, Version)
	}
	return nil
}
