package cli

import (
	"bufio"
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// agrees asks a question at the terminal. An interrupt, or the end of the input, is a no.
func agrees(ctx context.Context, cmd *cobra.Command, in io.Reader, question string) bool {
	cmd.PrintErr(question + "? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		cmd.PrintErrln()
		return false
	}
}
