// This program runs scenario files through the Go API. ffi-tests/README.md defines the format.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

type resultCounts struct{ passedCount, failedCount int }

func (totals *resultCounts) runFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var current *scenario
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		switch fields := strings.Fields(line); {
		case strings.Contains(strings.TrimSpace(line), "\r"):
			return fmt.Errorf("line %d contains a CR: lines must end with LF or CRLF", i+1)
		case len(fields) == 0 || strings.HasPrefix(fields[0], "#"):
		case fields[0] == "scenario":
			current = newScenario()
			totals.passedCount++
		case current == nil:
			return fmt.Errorf("line %d precedes the first scenario line", i+1)
		case !current.hasFailed:
			if err := current.runCommand(fields[0], fields[1:]); err != nil {
				fmt.Printf("%s:%d: %s: %v\n", path, i+1, strings.TrimSpace(line), err)
				current.hasFailed = true
				totals.passedCount--
				totals.failedCount++
			}
		}
	}
	if current == nil {
		return errors.New("the file has no scenario")
	}
	return nil
}

func main() {
	var totals resultCounts
	for _, path := range os.Args[1:] {
		if err := totals.runFile(path); err != nil {
			fmt.Printf("%s: %v\n", path, err)
			totals.failedCount++
		}
	}
	fmt.Printf("%d passed, %d failed\n", totals.passedCount, totals.failedCount)
	if totals.failedCount > 0 || totals.passedCount == 0 {
		os.Exit(1)
	}
}
