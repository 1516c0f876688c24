// Sweep kills an apply at each of its changing AWS calls, and checks what the next apply leaves. See README.md.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"belay/internal/testing/sweep"
)

type settings struct {
	options  sweep.Options
	choice   sweep.Choice
	list     bool
	sum      bool
	jsonPath string
}

func main() {
	results, err := run(parse())
	if err != nil {
		fmt.Fprintln(os.Stderr, "sweep:", err)
		os.Exit(2)
	}
	if slices.ContainsFunc(results, func(r sweep.Result) bool { return r.Verdict.Violation() }) {
		os.Exit(1)
	}
	if slices.ContainsFunc(results, func(r sweep.Result) bool { return r.Verdict != sweep.Finished && r.Verdict != sweep.Held }) {
		os.Exit(2)
	}
}

func parse() settings {
	var s settings
	flag.StringVar(&s.options.Engine, "engine", "belay", "the `program` to sweep")
	flag.DurationVar(&s.options.Timeout, "timeout", 5*time.Minute, "the limit on one apply")
	flag.IntVar(&s.options.Hostility.Crowd, "crowd", 200, "the number of strangers' objects at the start")
	flag.StringVar(&s.options.Modules, "modules", "", "a `directory` that the configuration finds as ./modules")
	flag.IntVar(&s.options.Jobs, "jobs", 2, "the number of trials side by side")
	flag.IntVar(&s.options.Together, "together", 0, "the most cuts in one run (default: any number)")
	flag.IntVar(&s.options.Hostility.Lookalikes, "lookalikes", 1, "cut a create this many more times, each with a stranger's lookalike")
	flag.BoolVar(&s.options.Hostility.Bot, "bot", true, "a bot tags new objects after the kill")
	flag.IntVar(&s.choice.Instances, "instances", 0, "cut only this many instances of each resource block")
	flag.BoolVar(&s.choice.Once, "once", false, "cut each call once at each moment: alone or with a lookalike, not both")
	flag.IntVar(&s.choice.Sample, "sample", 0, "try only this many cuts")
	flag.Uint64Var(&s.options.Seed, "seed", 1, "chooses the sample, the lookalikes and the weather")
	flag.BoolVar(&s.sum, "sum", false, "sum up the files that -json wrote, and try nothing")
	flag.BoolVar(&s.list, "list", false, "list the cuts, and try none")
	flag.StringVar(&s.jsonPath, "json", "", "also write each trial, as a line, to this `file`")
	flag.Func("calls", "cut only the calls whose names match this `pattern`", func(text string) (err error) {
		s.choice.Calls, err = regexp.Compile(text)
		return err
	})
	flag.Func("addresses", "cut only the resources whose addresses match this `pattern`", func(text string) (err error) {
		s.choice.Addresses, err = regexp.Compile(text)
		return err
	})
	weathers := []sweep.Weather{sweep.Calm, sweep.Throttled, sweep.Lagging}
	flag.Func("weather", "have only this `weather`: calm, throttled or lagging (repeatable)", func(text string) error {
		if !slices.Contains(weathers, sweep.Weather(text)) {
			return errors.New("use calm, throttled or lagging")
		}
		s.options.Hostility.Weathers = append(s.options.Hostility.Weathers, sweep.Weather(text))
		return nil
	})
	flag.Func("moment", "cut only at this `moment`: before, lost or after (repeatable)", func(text string) error {
		if !slices.Contains([]sweep.Moment{sweep.Before, sweep.Lost, sweep.After}, sweep.Moment(text)) {
			return errors.New("use before, lost or after")
		}
		s.choice.Moments = append(s.choice.Moments, sweep.Moment(text))
		return nil
	})
	flag.Parse()
	if s.options.Hostility.Weathers == nil {
		s.options.Hostility.Weathers = weathers
	}
	s.options.Dir, s.options.Lab = flag.Arg(0), os.Getenv("BELAY_LAB")
	return s
}

func run(s settings) (results []sweep.Result, err error) {
	if s.sum {
		return sum(flag.Args())
	}
	if flag.NArg() != 1 {
		return nil, errors.New("usage: go run ./sweep [FLAGS] DIR")
	}
	if s.options.Lab == "" {
		return nil, errors.New(`BELAY_LAB is not set; run: eval "$(lab/setup aws)"`)
	}
	engine, err := exec.LookPath(s.options.Engine)
	if err != nil {
		return nil, err
	}
	s.options.Engine, err = filepath.Abs(engine)
	if err != nil {
		return nil, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	started, err := sweep.Start(ctx, s.options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, started.Close()) }()
	for _, field := range started.Ignored() {
		fmt.Println("not compared:", field)
	}
	for _, call := range started.Restless() {
		fmt.Printf("called again by every apply: %.200s\n", call)
	}
	cuts := started.Cuts(s.choice)
	if len(cuts) == 0 {
		return nil, errors.New("there is no such cut; -list, alone, shows them all")
	}
	if s.list {
		for _, cut := range cuts {
			fmt.Println(heading(cut), cut.Shape)
		}
		return nil, nil
	}
	file, err := os.Create(cmp.Or(s.jsonPath, os.DevNull))
	if err != nil {
		return nil, err
	}
	var writeErr error
	err = started.Run(ctx, cuts, func(trial sweep.Trial) {
		printTrial(trial)
		results = append(results, trial.Results...)
		writeErr = errors.Join(writeErr, json.NewEncoder(file).Encode(trial))
	})
	sweep.Summarize(os.Stdout, results)
	return results, errors.Join(err, writeErr, file.Close())
}

func sum(paths []string) ([]sweep.Result, error) {
	var results []sweep.Result
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			var trial sweep.Trial
			if err := json.Unmarshal(line, &trial); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			results = append(results, trial.Results...)
		}
	}
	sweep.Summarize(os.Stdout, results)
	return results, nil
}

func heading(cut sweep.Cut) string {
	company := "alone"
	if cut.Lookalike > 0 {
		company = fmt.Sprint("lookalike ", cut.Lookalike)
	}
	return fmt.Sprintf("%-7s %-12s %-40s %s", cut.Moment, company, cut.Call, cut.Address)
}

// printTrial shows the cuts that did not simply finish.
func printTrial(trial sweep.Trial) {
	const shown = 10
	fmt.Printf("a run with %d cuts, then a %s API\n", len(trial.Results), trial.Weather)
	for _, r := range trial.Results {
		if r.Verdict != sweep.Finished {
			fmt.Printf("  %-8s %s\n", r.Verdict, heading(r.Cut))
		}
	}
	for _, line := range trial.Evidence[:min(shown, len(trial.Evidence))] {
		fmt.Printf("    %.200s\n", line)
	}
	if len(trial.Evidence) > shown {
		fmt.Printf("    and %d more\n", len(trial.Evidence)-shown)
	}
}
