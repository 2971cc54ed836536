package sieve_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/sieve"
)

func failure(code string) error { return &pgconn.PgError{SeverityUnlocalized: "ERROR", Code: code} }

func TestOnlyTheMessagesAtFaultAreRefused(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		all, bad := random.Perm(1+random.IntN(500)), 1+random.IntN(8)
		var s sieve.Sieve[int]
		s.Add(slices.Clone(all)...)
		stored, refused, tries := 0, 0, 0
		for batch := s.Next(); batch != nil; batch = s.Next() {
			switch {
			case random.IntN(10) == 0:
				if s.Failed(batch, errors.New("no reply")) != sieve.Passing {
					t.Fatal("silence was blamed on a message")
				}
				s.Add(batch...)
				continue
			case slices.Min(batch) >= bad:
				stored += len(batch)
			case s.Failed(batch, failure("54000")) == sieve.Refused:
				refused++
			}
			tries++
		}
		if want := min(bad, len(all)); refused != want || stored != len(all)-want || s.Len() != 0 || tries > 1+2*9*bad {
			t.Fatalf("seed %d: of %d messages, %d were stored and %d refused in %d tries", seed, len(all), stored, refused, tries)
		}
	}
}

func TestOnlyAnErrorOfTheDataIsARefusal(t *testing.T) {
	for code, want := range map[string]sieve.Verdict{
		"23514": sieve.Refused, "22P05": sieve.Refused, "P0001": sieve.Refused, "55P03": sieve.Blocked, "57014": sieve.Blocked, "42501": sieve.Blocked,
		"53100": sieve.Blocked, "40P01": sieve.Passing, "25006": sieve.Passing,
	} {
		if got := new(sieve.Sieve[int]).Failed([]int{1}, failure(code)); got != want {
			t.Errorf("%s gives verdict %d, want %d", code, got, want)
		}
	}
}
