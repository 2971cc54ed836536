package cli

import "github.com/spf13/cobra"

func concurrencyCommand() *cobra.Command { return &cobra.Command{Use: "concurrency", Hidden: true} }
