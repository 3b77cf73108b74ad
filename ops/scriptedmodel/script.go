package scriptedmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const longestAnswer = 10_000_000

// step is one response: after its gates, a failure, a tool call or a text.
type step struct {
	gates      []string
	status     int
	tool, args string
	text       string
}

// nextStep returns what the script does after the tool calls that gave these results.
func nextStep(prompt string, results []string) step {
	var gates []string
	calls := 0
	for line := range strings.Lines(prompt) {
		directive, isDirective := strings.CutPrefix(strings.TrimSpace(line), "!")
		if !isDirective {
			continue
		}
		name, argument, _ := strings.Cut(directive, " ")
		argument = strings.TrimSpace(argument)
		if name == "gate" {
			gates = append(gates, argument)
			continue
		}
		next, known := parseStep(name, argument, results)
		if !known {
			continue
		}
		if next.tool == "" || calls == len(results) {
			next.gates = gates
			return next
		}
		calls++
		gates = nil
	}
	first, _, _ := strings.Cut(prompt, "\n")
	return step{gates: gates, text: "echo: " + strings.TrimSuffix(first, "\r")}
}

func parseStep(name, argument string, results []string) (next step, known bool) {
	switch name {
	case "bash":
		return callWith("bash", "command", argument), true
	case "file":
		return callWith("weixin_send_file", "path", argument), true
	case "progress":
		return callWith("weixin_send_progress", "update", argument), true
	case "tool":
		tool, args, _ := strings.Cut(argument, " ")
		if !json.Valid([]byte(args)) {
			return mistake("!tool needs a name and JSON arguments, such as: !tool read {\"path\":\"README.md\"}"), true
		}
		return step{tool: tool, args: args}, true
	case "say":
		return step{text: strings.ReplaceAll(argument, `\n`, "\n")}, true
	case "result":
		if len(results) == 0 {
			return mistake("!result needs a tool call before it"), true
		}
		return step{text: results[len(results)-1]}, true
	case "long":
		length, err := strconv.Atoi(argument)
		if err != nil || length < 0 || length > longestAnswer {
			return mistake("!long needs a number of characters, ten million at most"), true
		}
		return step{text: numberedLines(length)}, true
	case "empty":
		return step{}, true
	case "fail":
		status, err := strconv.Atoi(argument)
		if err != nil || status < 400 || status > 599 {
			return mistake("!fail needs an HTTP error status"), true
		}
		return step{status: status, text: "scripted failure"}, true
	}
	return step{}, false
}

func callWith(tool, key, value string) step {
	args, _ := json.Marshal(map[string]string{key: value})
	return step{tool: tool, args: string(args)}
}

func mistake(advice string) step {
	return step{status: http.StatusBadRequest, text: advice}
}

// numberedLines never ends in white space, so the length survives trimming.
func numberedLines(length int) string {
	if length == 0 {
		return ""
	}
	var text strings.Builder
	for line := 1; text.Len() < length; line++ {
		fmt.Fprintf(&text, "Line %d of a long scripted answer.\n", line)
	}
	return text.String()[:length-1] + "."
}
