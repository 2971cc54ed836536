package load

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// skipLines reads past n lines, of any length.
func skipLines(in *bufio.Reader, t *text, n int) error {
	for n > 0 {
		_, err := in.ReadSlice('\n')
		if t.record = 0; err == nil {
			n--
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return nil
}

// likelyHeader returns the first of the lines of head that name the most columns, from 1, or 0 if none names any.
func likelyHeader(head string, columns []column) (found int) {
	line, most := 0, 0
	for text := range strings.Lines(head) {
		cells := strings.FieldsFunc(fold(strings.ReplaceAll(strings.ReplaceAll(text, "\t", ","), `"`, "")), func(c rune) bool { return strings.ContainsRune(",;|", c) })
		named := 0
		for _, c := range columns {
			if slices.Contains(cells, fold(c.Name)) {
				named++
			}
		}
		if line++; named > most {
			found, most = line, named
		}
	}
	return found
}

// skipAdvice is the fix for a file whose header is on a line below the first.
func skipAdvice(header int) string {
	return fmt.Sprintf("line %d looks like the header; pass --skip-lines %d, or remove what is above it", header, header-1)
}
