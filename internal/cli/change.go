package cli

import "github.com/spf13/cobra"

func rescheduleCommand() *cobra.Command { return &cobra.Command{Use: "reschedule", Hidden: true} }

func updateCommand() *cobra.Command { return &cobra.Command{Use: "update", Hidden: true} }
