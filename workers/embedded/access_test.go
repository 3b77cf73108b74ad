package embedded

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/server/api/adminservice/v1"
	"go.temporal.io/server/common/primitives"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

func dial(t *testing.T, address string, transport credentials.TransportCredentials, options ...grpc.DialOption) *grpc.ClientConn {
	conn, err := grpc.NewClient(address, append(options, grpc.WithTransportCredentials(transport), grpc.WithNoProxy())...)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestEveryPortRefusesClientsWithoutTheKey(t *testing.T) {
	t.Parallel()
	r := run(t, Options{Dir: t.TempDir()})
	r.startEcho("private")

	for _, key := range [][]grpc.DialOption{nil, {grpc.WithPerRPCCredentials(bearer("wrong"))}, {grpc.WithPerRPCCredentials(bearer(""))}} {
		conn := dial(t, r.Address(), insecure.NewCredentials(), key...)
		service := workflowservice.NewWorkflowServiceClient(conn)
		_, history := service.GetWorkflowExecutionHistory(r.ctx, &workflowservice.GetWorkflowExecutionHistoryRequest{
			Namespace: namespace, Execution: &commonpb.WorkflowExecution{WorkflowId: "private"},
		})
		_, info := service.GetSystemInfo(r.ctx, &workflowservice.GetSystemInfoRequest{})
		_, operator := operatorservice.NewOperatorServiceClient(conn).ListClusters(r.ctx, &operatorservice.ListClustersRequest{})
		_, admin := adminservice.NewAdminServiceClient(conn).DescribeCluster(r.ctx, &adminservice.DescribeClusterRequest{})
		stream, err := adminservice.NewAdminServiceClient(conn).StreamWorkflowReplicationMessages(r.ctx)
		require.NoError(t, err)
		_, streamed := stream.Recv()
		for _, err := range []error{history, info, operator, admin, streamed} {
			assert.ErrorContains(t, err, "Request unauthorized")
		}
	}

	foreign, err := newInternodeTLS()
	require.NoError(t, err)
	require.Len(t, r.node.Addresses, 5)
	for service, address := range r.node.Addresses {
		require.True(t, strings.HasPrefix(address, "127.0.0.1:"))
		if service == primitives.FrontendService {
			continue
		}
		for _, transport := range []credentials.TransportCredentials{
			insecure.NewCredentials(),
			credentials.NewTLS(&tls.Config{InsecureSkipVerify: true}),
			credentials.NewTLS(&tls.Config{InsecureSkipVerify: true, Certificates: foreign.client.Certificates}),
		} {
			_, err := healthpb.NewHealthClient(dial(t, address, transport)).Check(r.ctx, &healthpb.HealthCheckRequest{})
			assert.Equal(t, codes.Unavailable, status.Code(err), "%s: %v", service, err)
			assert.NotContains(t, status.Convert(err).Message(), "connection refused", service)
		}
	}
}

type browser struct {
	t *testing.T
	http.Client
}

func newBrowser(t *testing.T) *browser {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return &browser{t, http.Client{Jar: jar}}
}

func (b *browser) fetch(method, url string, sent headers) (code int, body string) {
	request, err := http.NewRequestWithContext(b.t.Context(), method, url, nil)
	require.NoError(b.t, err)
	for name, value := range sent {
		request.Header.Set(name, value)
	}
	request.Host = sent["Host"]
	response, err := b.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	return response.StatusCode, string(data)
}

func TestUIServesOnlyTheBrowserThatOpenedALink(t *testing.T) {
	t.Parallel()
	r := run(t, Options{Dir: t.TempDir()})
	started := r.startEcho("private")
	base := "http://" + r.UIAddress()
	workflowURL := base + "/api/v1/namespaces/" + namespace + "/workflows/private"
	owner, stranger, link := newBrowser(t), newBrowser(t), r.UILink()

	code, page := owner.fetch("GET", link, nil)
	require.Equal(t, http.StatusOK, code)
	require.Contains(t, page, "/_app/")
	for url, want := range map[string]string{
		workflowURL + "/history":                                     "Echo",
		workflowURL + "/run/" + started.GetRunID() + "/history.json": "Echo",
		base + "/api/v1/settings":                                    `"DisableNewsFetch":true`,
		link:                                                         "/_app/",
	} {
		_, body := owner.fetch("GET", url, nil)
		assert.Contains(t, body, want)
		code, _ = stranger.fetch("GET", url, nil)
		assert.Equal(t, http.StatusUnauthorized, code, url)
	}
	_, port, _ := strings.Cut(r.UIAddress(), ":")
	code, _ = stranger.fetch("GET", base, headers{"Cookie": "wxflow_ui_" + port + "=guess"})
	assert.Equal(t, http.StatusUnauthorized, code)

	for _, foreign := range []headers{
		{"Host": "example.com:" + port}, {"Host": "localhost.example.com"},
		{"Origin": "http://example.com"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"},
		{"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
	} {
		for url, method := range map[string]string{workflowURL + "/history": "GET", workflowURL + "/cancel": "POST", r.UILink(): "GET"} {
			code, _ = owner.fetch(method, url, foreign)
			assert.Equal(t, http.StatusForbidden, code, foreign)
		}
	}

	code, body := owner.fetch("POST", workflowURL+"/cancel", headers{"Origin": base, "Sec-Fetch-Site": "same-origin"})
	require.Equal(t, http.StatusOK, code, body)
	require.True(t, temporal.IsCanceledError(started.Get(r.ctx, nil)))
}
