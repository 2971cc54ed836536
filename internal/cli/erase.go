package cli

import "github.com/spf13/cobra"

func eraseCommand() *cobra.Command { return &cobra.Command{Use: "erase", Hidden: true} }
