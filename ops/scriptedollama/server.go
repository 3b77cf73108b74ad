// Package scriptedollama speaks Ollama's wire protocol on loopback and answers from a script,
// for tests and the demo.
package scriptedollama

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Model is the only model that the server has.
const Model = "scripted"

// Message is one message of a chat request or answer.
type Message struct {
	Role     string `json:"role"`
	Content  string `json:"content"`
	Thinking string `json:"thinking,omitempty"`
}

// Request is a call to /api/chat or /api/generate.
type Request struct {
	Path     string `json:"-"`
	Model    string
	Messages []Message
	Prompt   string
	Raw      bool
	Stream   *bool
	Think    *bool
	Format   json.RawMessage
	Options  struct {
		Tokens      int `json:"num_predict"`
		Temperature float64
	}
}

// Answer is what the model does with a request.
type Answer struct {
	Content    string
	Thinking   string
	DoneReason string // default "stop"
	Error      string // if set, the answer is HTTP 500 with this text
	Hang       bool   // no answer until the client gives up or the server closes
}

// Reply is a well-formed draft. An empty text is silence.
func Reply(text string, escalate bool) Answer {
	content, _ := json.Marshal(struct { // a string and a bool always encode
		Reply    string `json:"reply"`
		Escalate bool   `json:"escalate"`
	}{text, escalate})
	return Answer{Content: string(content)}
}

// Script decides each answer. It may block, and is called concurrently if requests overlap.
type Script func(Request) Answer

// InOrder gives each answer once, and an error after the last.
func InOrder(answers ...Answer) Script {
	queue := make(chan Answer, len(answers))
	for _, answer := range answers {
		queue <- answer
	}
	close(queue)
	return func(Request) Answer {
		if answer, ok := <-queue; ok {
			return answer
		}
		return Answer{Error: "the script has no more answers"}
	}
}

// Server is a running scripted Ollama.
type Server struct {
	http   *httptest.Server
	script Script

	mu       sync.Mutex
	requests []Request
}

// Start listens on a free loopback port.
func Start(script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	for pattern, body := range map[string]string{
		"GET /api/version": `{"version":"0.24.0"}`,
		"GET /api/tags":    `{"models":[{"name":"` + Model + `:latest"}]}`,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, json.RawMessage(body)) })
	}
	mux.HandleFunc("POST /api/chat", s.answer)
	mux.HandleFunc("POST /api/generate", s.answer)
	s.http = httptest.NewServer(mux)
	return s
}

// URL is the value for ollama_url.
func (s *Server) URL() string { return s.http.URL }

// Requests returns every request that has reached the script.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Close ends hanging answers and stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

type response struct {
	Error      string   `json:"error,omitempty"`
	Message    *Message `json:"message,omitempty"`
	Response   string   `json:"response,omitempty"`
	Thinking   string   `json:"thinking,omitempty"`
	Done       bool     `json:"done,omitempty"`
	DoneReason string   `json:"done_reason,omitempty"`
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	request := Request{Path: r.URL.Path}
	body, err := io.ReadAll(r.Body)
	switch {
	case err != nil || json.Unmarshal(body, &request) != nil:
		respond(w, http.StatusBadRequest, response{Error: "invalid JSON"})
		return
	case strings.TrimSuffix(request.Model, ":latest") != Model:
		respond(w, http.StatusNotFound, response{Error: "model '" + request.Model + "' not found"})
		return
	case request.Stream == nil || *request.Stream:
		respond(w, http.StatusBadRequest, response{Error: "Ollama would stream this answer; the script cannot"})
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	s.mu.Unlock()

	answer := s.script(request)
	done := response{Done: true, DoneReason: cmp.Or(answer.DoneReason, "stop")}
	switch {
	case answer.Hang:
		<-r.Context().Done()
	case answer.Error != "":
		respond(w, http.StatusInternalServerError, response{Error: answer.Error})
	case request.Path == "/api/chat":
		done.Message = &Message{Role: "assistant", Content: answer.Content, Thinking: answer.Thinking}
		respond(w, http.StatusOK, done)
	default:
		done.Response, done.Thinking = answer.Content, answer.Thinking
		respond(w, http.StatusOK, done)
	}
}

func respond[Body response | json.RawMessage](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}
