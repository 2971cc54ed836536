package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// ReadValues reads one JSON object, which gives new values to some columns of a
// message. It checks them as Read does. Its errors quote no value of a secret column.
func ReadValues(ctx context.Context, q *admin.Queue, in Input) (admin.Values, error) {
	const longest = 8 * maxMessageBytes // JSON can take six bytes to spell one
	data, err := io.ReadAll(io.LimitReader(in.Data, longest+1))
	if err != nil {
		return nil, err
	}
	if len(data) > longest {
		return nil, fmt.Errorf("%s is too long, as the limit for a message is %d bytes; store the content elsewhere and send its key", in.Name, maxMessageBytes)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &members) != nil || len(members) == 0 {
		return nil, fmt.Errorf(`%s must be one JSON object that names the columns to change, as in {"column": 1}`, in.Name)
	}
	optional := *q
	optional.Columns = slices.Clone(q.Columns)
	for i := range optional.Columns {
		optional.Columns[i].Nullable = true
	}
	in.Data, in.Format = bytes.NewReader(data), "json"
	batch, err := Read(ctx, &optional, in)
	if problems, ok := errors.AsType[*Problems](err); ok {
		return nil, unchanged(q, *problems)
	} else if err != nil {
		return nil, err
	}
	defer batch.Close()

	values := admin.Values{}
	for key := range members {
		i := slices.IndexFunc(q.Columns, func(c admin.Column) bool { return c.Name == key })
		if i < 0 { // Read has found it to be just one
			i = slices.IndexFunc(q.Columns, func(c admin.Column) bool { return fold(c.Name) == fold(key) })
		}
		if values[q.Columns[i].Name] = nil; batch.last[0].Values[i].Given {
			values[q.Columns[i].Name] = &batch.last[0].Values[i].Text
		}
	}
	return values, nil
}

// unchanged words the problems of an update.
func unchanged(q *admin.Queue, problems Problems) error {
	for _, c := range q.Among(q.Options["secret"]) {
		for i, problem := range problems.List {
			if problem.Column == c.Name {
				problems.List[i].Text = "it takes one value of type " + c.Type + "; the one that was given is secret, and is not shown"
			}
		}
	}
	_, lines, _ := strings.Cut(problems.Error(), "\n")
	return errors.New("nothing was changed:\n" + lines)
}
