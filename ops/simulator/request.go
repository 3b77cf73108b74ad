package simulator

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	staleLogin       = `{"errcode":-14,"errmsg":"session timeout"}`
	prepareFailed    = `{"ret":-2,"errmsg":"prepare failed"}`
	invalidArguments = `{"ret":-2,"errmsg":"invalid arguments"}`
	success          = `{"ret":0}`
)

var (
	// The real range is not published; this one spans the releases of Tencent's client.
	channelVersion = regexp.MustCompile(`^([1-3])\.(\d+)\.(\d+)`)
	botAgent       = regexp.MustCompile(`^([\w.-]{1,32}/[\w.+-]{1,32}( \([^()]{1,64}\))?( |$))*$`)
)

// object is a JSON object to be written. Its values differ in type, as they do between real answers.
type object map[string]any

// rule is a demand on a request, and the complaint when it is not met.
type rule struct {
	met       bool
	complaint string
}

func check(rules ...rule) error {
	for _, r := range rules {
		if !r.met {
			return errors.New(r.complaint)
		}
	}
	return nil
}

type baseRequest struct {
	BaseInfo struct {
		ChannelVersion string `json:"channel_version"`
		BotAgent       string `json:"bot_agent"`
	} `json:"base_info"`
}

func (b baseRequest) checkBase(h http.Header) error {
	numbers := channelVersion.FindStringSubmatch(b.BaseInfo.ChannelVersion)
	if numbers == nil {
		return errors.New("base_info.channel_version does not begin with a version of Tencent's client")
	}
	packed := 0
	for _, digits := range numbers[1:] {
		n, _ := strconv.Atoi(digits)
		packed = packed*256 + n
	}
	return check(
		rule{h.Get("iLink-App-ClientVersion") == strconv.Itoa(packed), "iLink-App-ClientVersion differs from channel_version"},
		rule{len(b.BaseInfo.BotAgent) <= 256 && botAgent.MatchString(b.BaseInfo.BotAgent), "bot_agent is not Name/Version"},
	)
}

func checkAppHeaders(h http.Header) error {
	return check(
		rule{h.Get("iLink-App-Id") == "bot", "iLink-App-Id is not bot"},
		rule{isUint32(h.Get("iLink-App-ClientVersion")), "iLink-App-ClientVersion is not a number"},
	)
}

func checkPostHeaders(h http.Header) error {
	uin, err := base64.StdEncoding.DecodeString(h.Get("X-WECHAT-UIN"))
	return errors.Join(checkAppHeaders(h), check(
		rule{h.Get("Content-Type") == "application/json", "Content-Type is not application/json"},
		rule{h.Get("AuthorizationType") == "ilink_bot_token", "AuthorizationType is not ilink_bot_token"},
		rule{err == nil && isUint32(string(uin)), "X-WECHAT-UIN is not base64 of a decimal uint32"},
		rule{h.Get("Idempotency-Key")+h.Get("X-Idempotency-Key") == "", "an idempotency key lets Go replay the request"},
	))
}

func isUint32(text string) bool {
	_, err := strconv.ParseUint(text, 10, 32)
	return err == nil
}

// readPost checks the headers and decodes the body, allowing no field that Request lacks.
func readPost[Request any](r *http.Request) (request Request, err error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, 4<<20))
	if err != nil {
		panic(http.ErrAbortHandler) // A client that dies in mid-request breaks no rule.
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = errors.Join(checkPostHeaders(r.Header), check(rule{utf8.Valid(body), "the body is not UTF-8"}), decoder.Decode(&request))
	return request, err
}

// authenticated wraps a call that needs a token. An error from serve is a violation, and is answered here.
func authenticated[Request interface{ checkBase(http.Header) error }](
	s *Server, serve func(http.ResponseWriter, *http.Request, *binding, Request) error,
) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := readPost[Request](r)
		token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if err == nil {
			err = errors.Join(request.checkBase(r.Header), check(rule{bearer, "there is no bearer token"}))
		}
		if err == nil {
			b := read(s, func() *binding { return s.bindings[token] })
			if b == nil || !read(s, b.live) {
				write(w, http.StatusOK, staleLogin)
				return
			}
			err = serve(w, r, b, request)
		}
		if err != nil {
			s.reject(w, r, err)
		}
	}
}

func (s *Server) reject(w http.ResponseWriter, r *http.Request, err error) {
	s.violate(r, err)
	write(w, http.StatusOK, invalidArguments)
}

// write puts a whole answer on the wire before it returns.
func write(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	flush(w, []byte(body))
}

// flush ignores errors: a client that has gone is part of the play.
func flush(w http.ResponseWriter, data []byte) {
	_, _ = w.Write(data)
	_ = http.NewResponseController(w).Flush()
}

func writeObject(w http.ResponseWriter, answer object) {
	body, err := json.Marshal(answer)
	if err != nil {
		panic(fmt.Errorf("simulator: a Message.Raw is not JSON: %w", err))
	}
	write(w, http.StatusOK, string(body))
}
