package signing

import (
	"encoding/json"
	"fmt"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
)

// kind is part of every signature, so that one made for a signal is useless for a start.
type kind string

const (
	kindStart          kind = "start"
	kindSignal         kind = "signal"
	kindUpdate         kind = "update"
	kindActivity       kind = "activity"
	kindActivityResult kind = "activity result"
	kindChildResult    kind = "child result"
)

const stampVersion = 1

type header = map[string]*commonpb.Payload

// headerField differs by kind because a signal with a start shares the start's header.
func (k kind) headerField() string { return "wxflow-signed-" + string(k) }

// request is what a header's signature covers.
type request struct {
	kind       kind
	workflowID string
	name       string
	// call tells equal requests apart.
	call string
	args []any
}

// stamp is the value of the header field.
type stamp struct {
	Version   int    `json:"version"`
	Call      string `json:"call,omitempty"`
	Signature string `json:"signature"`
}

func (r request) parts() ([]string, error) {
	parts := []string{string(r.kind), r.workflowID, r.name, r.call}
	if r.kind != kindSignal {
		args, err := canonicalArgs(r.args)
		return append(parts, args), err
	}
	// Only a signal reaches the interceptor undecoded, so only there can the bytes themselves be signed.
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(r.args...)
	for _, payload := range payloads.GetPayloads() {
		parts = append(parts, string(payload.GetMetadata()[converter.MetadataEncoding]), string(payload.GetData()))
	}
	return parts, err
}

func (k Key) stamp(h header, r request) error {
	parts, err := r.parts()
	if err != nil {
		return fmt.Errorf("sign %s %s: %w", r.kind, r.name, err)
	}
	h[r.kind.headerField()], err = converter.GetDefaultDataConverter().
		ToPayload(stamp{Version: stampVersion, Call: r.call, Signature: k.sign(parts...)})
	return err
}

// readStamp returns the zero stamp, which verifies nothing, unless the header holds a stamp of this version.
func readStamp(h header, what kind) stamp {
	var s stamp
	if json.Unmarshal(h[what.headerField()].GetData(), &s) != nil || s.Version != stampVersion {
		return stamp{}
	}
	return s
}

func (k Key) signed(s stamp, r request) bool {
	parts, err := r.parts()
	return err == nil && k.verify(s.Signature, parts...)
}
