//go:build linux

package main

import (
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

// The files in a run's folder.
const (
	historyFile = "history"
	dossierFile = "dossier"
)

// dossier is what a run found besides its history. It is stored, so that hours of running can be judged again.
type dossier struct {
	Evidence verdict.Evidence // without the events
	Gauges   []verdict.Gauge
}

func (d dossier) store(dir string) error {
	file, err := os.Create(filepath.Join(dir, dossierFile))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(d), file.Close())
}

// judge reads the folder of a run that has ended.
func judge(dir string) (v verdict.Verdict, gauges []verdict.Gauge, err error) {
	file, err := os.Open(filepath.Join(dir, dossierFile))
	if err != nil {
		return v, nil, err
	}
	defer file.Close()
	var d dossier
	if err := gob.NewDecoder(file).Decode(&d); err != nil {
		return v, nil, err
	}
	if d.Evidence.Events, err = history.All(filepath.Join(dir, historyFile)); err != nil {
		return v, nil, err
	}
	return verdict.Judge(d.Evidence), d.Gauges, nil
}
