types:
  typed.address: example.com/user/kinds.Address
  typed.account: example.com/user/kinds.Account
  typed.code: example.com/user/kinds.Code
  typed.level: log/slog.Level
  typed.subnet: net/netip.Prefix
