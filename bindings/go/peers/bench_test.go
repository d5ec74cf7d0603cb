//go:build linux

package peers

import (
	"encoding/csv"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"text/tabwriter"
)

var (
	csvPath     = flag.String("csv", "", "path of the CSV file to write the results to")
	casePattern = flag.String("rows", "", "run only the cases whose names match this regular expression")
)

// BenchmarkPeers does its own timing. Package testing runs the garbage collector before every
// trial, which takes seconds with a million breakers on the heap.
func BenchmarkPeers(b *testing.B) {
	s := &suite{B: b, caseFilter: regexp.MustCompile(*casePattern)}
	s.runBreakerCallCases()
	s.runBreakerLifecycleCases()
	s.runPolicyCases()
	s.runKeyedCases()
	if err := writeReport(s.rows); err != nil {
		b.Fatal(err)
	}
}

func writeReport(rows []resultRow) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ncase\tthreads\tours (ns)\tfastest peer\t(ns)\tratio")
	records := [][]string{{"case", "threads", "ours_ns", "peer", "peer_ns"}}
	for _, row := range rows {
		threads, halfopenNs, peerNs, ratio := strconv.Itoa(row.threadCount), fmt.Sprintf("%.2f", row.halfopenNs), "", ""
		if row.peerName != "" {
			peerNs, ratio = fmt.Sprintf("%.2f", row.peerNs), fmt.Sprintf("%.2fx", row.peerNs/row.halfopenNs)
		}
		records = append(records, []string{row.caseName, threads, halfopenNs, row.peerName, peerNs})
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", row.caseName, threads, halfopenNs, row.peerName, peerNs, ratio)
	}
	if err := table.Flush(); err != nil || *csvPath == "" {
		return err
	}
	file, err := os.Create(*csvPath)
	if err != nil {
		return err
	}
	defer file.Close()
	return csv.NewWriter(file).WriteAll(records)
}
