// This program runs cluster nodes in Go. ../README.md defines its arguments and protocol.
package main

import (
	"bufio"
	"cmp"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	halfopen "halfopen.dev/go"
)

var stateNames = map[halfopen.State]string{halfopen.StateOpen: "open", halfopen.StateClosed: "closed"}

var causeNames = map[halfopen.Cause]string{
	halfopen.CausePeerPassed: "peer_passed",
	halfopen.CausePeerFailed: "peer_failed",
	halfopen.CauseOrdered:    "ordered",
}

func exitOnError[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var options []halfopen.Option
	for _, setting := range os.Args[3:] {
		name, text, _ := strings.Cut(setting, "=")
		options = append(options, halfopen.Set(name, text))
	}
	breakers := map[string]*halfopen.Breaker{}
	for i := range exitOnError(strconv.Atoi(os.Args[1])) {
		nodeName := fmt.Sprint(os.Args[2], "-", i)
		breakers[nodeName] = exitOnError(halfopen.New(append(options, halfopen.Set("cluster_node", nodeName))...))
		breakers[nodeName].OnEvent(func(event halfopen.Event) {
			fmt.Println("event", nodeName, cmp.Or(stateNames[event.To], "other"), cmp.Or(causeNames[event.Cause], "own"))
		})
	}
	responses := bufio.NewScanner(os.Stdin)
	for range time.Tick(100 * time.Millisecond) {
		for nodeName, breaker := range breakers {
			permit, err := breaker.TryAcquire()
			if err != nil {
				continue
			}
			fmt.Println("call", nodeName)
			if !responses.Scan() {
				return
			}
			if responses.Text() == "ok" {
				permit.Record(halfopen.Success)
			} else {
				permit.Record(halfopen.Failure)
			}
		}
	}
}
