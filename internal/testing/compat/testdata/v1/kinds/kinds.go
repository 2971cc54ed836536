// Package kinds has a type for each way in which a column can take one of the user's.
package kinds

import (
	"database/sql/driver"
	"fmt"
)

type Address struct{ Street string }

type Account int64

type Code struct{ Text string }

func (c Code) Value() (driver.Value, error) { return c.Text, nil }

func (c *Code) Scan(src any) error {
	c.Text = fmt.Sprint(src)
	return nil
}
