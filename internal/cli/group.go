package cli

import "github.com/spf13/cobra"

func groupCommand() *cobra.Command { return &cobra.Command{Use: "group", Hidden: true} }
