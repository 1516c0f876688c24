// Sweep kills an apply at each of its changing AWS calls, and checks what the next apply leaves. See README.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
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
	if slices.ContainsFunc(results, func(r sweep.Result) bool { return r.Verdict == sweep.Missed }) {
		os.Exit(2)
	}
}

func parse() settings {
	var s settings
	flag.StringVar(&s.options.Engine, "engine", "belay", "the `program` to sweep")
	flag.DurationVar(&s.options.Timeout, "timeout", 10*time.Minute, "the limit on one apply")
	flag.IntVar(&s.options.Hostility.Crowd, "crowd", 200, "the number of strangers' objects at the start")
	flag.BoolVar(&s.options.Hostility.Lookalikes, "lookalikes", true, "strangers make lookalikes after the kill")
	flag.BoolVar(&s.options.Hostility.Bot, "bot", true, "a bot tags new objects after the kill")
	flag.BoolVar(&s.options.Hostility.Throttle, "throttle", true, "throttle some reads of the next apply")
	flag.IntVar(&s.choice.Sample, "sample", 0, "try only this many cuts")
	flag.Uint64Var(&s.choice.Seed, "seed", 1, "the sample's seed")
	flag.BoolVar(&s.list, "list", false, "list the cuts, and try none")
	flag.StringVar(&s.jsonPath, "json", "", "also write the results to this `file`")
	flag.Func("calls", "cut only the calls whose names match this `pattern`", func(text string) (err error) {
		s.choice.Calls, err = regexp.Compile(text)
		return err
	})
	flag.Func("moment", "cut only at this `moment`: before, lost or after (repeatable)", func(text string) error {
		if !slices.Contains([]sweep.Moment{sweep.Before, sweep.Lost, sweep.After}, sweep.Moment(text)) {
			return errors.New("use before, lost or after")
		}
		s.choice.Moments = append(s.choice.Moments, sweep.Moment(text))
		return nil
	})
	flag.Parse()
	s.options.Dir, s.options.Lab = flag.Arg(0), os.Getenv("BELAY_LAB")
	return s
}

func run(s settings) (results []sweep.Result, err error) {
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
	cuts := started.Cuts(s.choice)
	if len(cuts) == 0 {
		return nil, errors.New("there is no such cut; -list, alone, shows them all")
	}
	for _, cut := range cuts {
		if s.list {
			fmt.Println(heading(cut), cut.Shape)
			continue
		}
		result, err := started.Try(ctx, cut)
		if err != nil {
			return nil, err
		}
		printRow(result)
		results = append(results, result)
	}
	printTotals(results)
	if s.jsonPath == "" {
		return results, nil
	}
	text, err := json.MarshalIndent(results, "", "  ")
	if err != nil {
		return nil, err
	}
	return results, os.WriteFile(s.jsonPath, text, 0o600)
}

func heading(cut sweep.Cut) string {
	company := "alone"
	if cut.Lookalike > 0 {
		company = fmt.Sprint("lookalike ", cut.Lookalike)
	}
	return fmt.Sprintf("%-44s #%-2d %-7s %-12s", cut.Call, cut.Nth, cut.Moment, company)
}

func printRow(r sweep.Result) {
	const shown = 5
	fmt.Println(heading(r.Cut), r.Verdict)
	if r.Lookalike > 0 && r.Made == 0 {
		fmt.Println("    the lookalike was not made")
	}
	for _, line := range r.Evidence[:min(shown, len(r.Evidence))] {
		fmt.Printf("    %.200s\n", line)
	}
	if len(r.Evidence) > shown {
		fmt.Printf("    and %d more\n", len(r.Evidence)-shown)
	}
}

func printTotals(results []sweep.Result) {
	totals := map[sweep.Verdict]int{}
	for _, r := range results {
		totals[r.Verdict]++
	}
	for _, verdict := range slices.Sorted(maps.Keys(totals)) {
		fmt.Printf("%d of %d: %s\n", totals[verdict], len(results), verdict)
	}
}
