package signing

import (
	"encoding/json"
	"fmt"
	"strings"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"
)

// Results have no header, and the Temporal CLI shows a payload with extra metadata as base64. So the
// signature is the first member of the JSON object, where a reader with no guard ignores it.
// A value that is not an object is wrapped in one.
const (
	sealStart    = `{"_signature":"`
	sealEnd      = `",`
	wrappedValue = `"_value":`
)

// origin says where a sealed value belongs; it is accepted nowhere else.
type origin struct {
	kind       kind
	workflowID string
	call       string
}

func (k Key) seal(from origin, value any) (converter.RawValue, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return converter.RawValue{}, fmt.Errorf("sign %s: %w", from.kind, err)
	}
	members, isObject := strings.CutPrefix(string(data), "{")
	if !isObject || members == "}" || strings.HasPrefix(members, wrappedValue) {
		members = wrappedValue + string(data) + "}"
	}
	signature := k.sign(string(from.kind), from.workflowID, from.call, members)
	return converter.NewRawValue(&commonpb.Payload{
		Metadata: map[string][]byte{converter.MetadataEncoding: []byte(converter.MetadataEncodingJSON)},
		Data:     []byte(sealStart + signature + sealEnd + members),
	}), nil
}

// unseal returns the JSON of the value that was sealed.
func (k Key) unseal(from origin, sealed []byte) (data []byte, ok bool) {
	rest, ok := strings.CutPrefix(string(sealed), sealStart)
	signature, members, _ := strings.Cut(rest, sealEnd)
	if !ok || !k.verify(signature, string(from.kind), from.workflowID, from.call, members) {
		return nil, false
	}
	if value, wrapped := strings.CutPrefix(members, wrappedValue); wrapped {
		return []byte(strings.TrimSuffix(value, "}")), true
	}
	return []byte("{" + members), true
}

// resultChecker is the data converter of one future. The future itself cannot be wrapped, since a
// selector takes only the SDK's own. So a result is checked when it is read: Get(ctx, nil) checks nothing.
type resultChecker struct {
	converter.DataConverter
	guard   *Guard
	ctx     workflow.Context
	from    origin
	name    string
	future  workflow.Future
	refusal error
}

func checkResult[F workflow.Future](ctx workflow.Context, g *Guard, from origin, name string, start func(workflow.Context) F) F {
	checker := &resultChecker{DataConverter: converter.GetDefaultDataConverter(), guard: g, ctx: ctx, from: from, name: name}
	future := start(workflow.WithDataConverter(ctx, checker))
	checker.future = future
	return future
}

func (c *resultChecker) FromPayloads(payloads *commonpb.Payloads, valuePtrs ...any) error {
	// The SDK's test environment lends this converter to the callee, which decodes its arguments with it.
	if c.future == nil || !c.future.IsReady() {
		return c.DataConverter.FromPayloads(payloads, valuePtrs...)
	}
	if results := payloads.GetPayloads(); len(results) == 1 && len(valuePtrs) == 1 {
		if data, ok := c.guard.key.unseal(c.from, results[0].GetData()); ok {
			return json.Unmarshal(data, valuePtrs[0])
		}
	}
	if c.refusal == nil {
		c.refusal = c.guard.refuseInWorkflow(c.ctx, c.from.kind, c.name)
	}
	return c.refusal
}
