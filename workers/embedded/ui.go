package embedded

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/api"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

type webUI struct {
	address string
	gate    *gate
	server  *http.Server
	serving sync.WaitGroup
}

func serveUI(listener net.Listener, conn *grpc.ClientConn, namespace string) (*webUI, error) {
	routes, err := uiRoutes(conn, namespace)
	if err != nil {
		return nil, fmt.Errorf("set up Temporal's UI: %w", err)
	}
	u := &webUI{address: listener.Addr().String(), gate: newGate(routes)}
	u.server = &http.Server{Handler: u.gate, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	u.serving.Go(func() { _ = u.server.Serve(listener) })
	return u, nil
}

func (u *webUI) stop() {
	u.server.Close()
	u.serving.Wait()
}

// uiRoutes mounts ui-server's handlers itself, because its own server would open a second port with no gate.
func uiRoutes(conn *grpc.ClientConn, namespace string) (http.Handler, error) {
	settings, err := uiconfig.NewConfigProviderWithRefresh(&uiconfig.Config{
		TemporalGRPCAddress: conn.Target(),
		DefaultNamespace:    namespace,
		DisableNewsFetch:    true,
		// The worker would refuse these as unsigned.
		StartWorkflowDisabled:  true,
		WorkflowSignalDisabled: true,
		WorkflowUpdateDisabled: true,
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}

	routes := echo.New()
	routes.Logger.SetOutput(io.Discard)
	v1 := routes.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(settings))
	v1.GET("/ui-extensions", api.GetUIExtensions(settings, nil))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	v1.Any("/*", api.TemporalAPIHandler(settings, nil, conn))
	route.SetRenderRoute(routes, "/")
	return routes, route.SetUIRoutes(routes, "", assets, settings)
}
