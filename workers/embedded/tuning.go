package embedded

import (
	"regexp"
	"slices"
	"time"

	sdkworker "go.temporal.io/sdk/worker"
	dc "go.temporal.io/server/common/dynamicconfig"
)

// tuning fits a server built for clusters to one user on one machine. Nothing here skips a sync to disk.
func tuning() dc.StaticClient {
	const noLimit = 100_000
	return dc.StaticClient{
		// Latency. By default each step of a workflow waits up to 50 ms, and each timer at least a second.
		dc.TransferProcessorMaxPollRPS.Key():         1000,
		dc.TimerProcessorMaxTimeShift.Key():          10 * time.Millisecond,
		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,
		dc.WorkflowIdReuseMinimalInterval.Key():      time.Duration(0),
		dc.EnableActivityEagerExecution.Key():        true,
		dc.EnableEagerWorkflowStart.Key():            true,
		// Go's timers stand still while a laptop sleeps; this poll finds what fell due meanwhile.
		dc.TimerProcessorMaxPollInterval.Key(): 30 * time.Second,

		// The only client is the owner, and a refused call costs more than a queued one.
		dc.FrontendRPS.Key():                                  noLimit,
		dc.FrontendMaxNamespaceRPSPerInstance.Key():           noLimit,
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): noLimit,
		dc.HistoryRPS.Key():                                   noLimit,
		dc.MatchingRPS.Key():                                  noLimit,

		// Memory. The defaults start thousands of goroutines and cache 128,000 workflows, finished turns among them.
		// They also keep 8 MiB of events for other clusters to fetch, and there are none.
		dc.TransferProcessorSchedulerWorkerCount.Key():               32,
		dc.TimerProcessorSchedulerWorkerCount.Key():                  16,
		dc.MemoryTimerProcessorSchedulerWorkerCount.Key():            4,
		dc.VisibilityProcessorSchedulerWorkerCount.Key():             1,
		dc.ArchivalProcessorSchedulerWorkerCount.Key():               1,
		dc.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dc.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,
		dc.HistoryCacheHostLevelMaxSize.Key():                        256,
		dc.XDCCacheMaxSizeBytes.Key():                                0,
		dc.EnableParentClosePolicyWorker.Key():                       false,
		dc.WorkerPerNamespaceWorkerOptions.Key(): sdkworker.Options{
			MaxConcurrentWorkflowTaskPollers: 2,
			MaxConcurrentActivityTaskPollers: 1,
		},
		// The events of past turns lie all over the heap, and the default 512 KiB of them pin some 8 MiB of its pages.
		dc.EventsCacheMaxSizeBytes.Key(): 32 << 10,

		// CPU in a turn. The first walks every event for payloads stored elsewhere, which ours never are.
		// The second takes timers that are read several times a second for a stuck reader, and answers with a commit.
		dc.ExternalPayloadsEnabled.Key():          false,
		dc.QueueReaderStuckCriticalAttempts.Key(): 0,

		// CPU at rest.
		dc.NamespaceCacheRefreshInterval.Key():         time.Minute,
		dc.MatchingNexusEndpointsRefreshInterval.Key(): time.Hour,
		dc.MatchingEphemeralDataUpdateInterval.Key():   time.Minute,

		// After an hour of a full disk a task would move to a dead-letter queue, and its workflow would hang.
		dc.HistoryTaskDLQEnabled.Key(): false,

		// Retention is exactly what the options say.
		dc.NamespaceMinRetentionLocal.Key():   time.Second,
		dc.RetentionTimerJitterDuration.Key(): time.Millisecond,
	}
}

var (
	searchIndex = regexp.MustCompile(`^CREATE INDEX (by_\w+)\s+ON executions_visibility\b`)
	keptIndexes = []string{"by_workflow_id", "by_status", "by_parent_workflow_id"}
)

// isNeedlessIndex picks out some fifty indexes on search attributes, which triple the cost of listing
// each workflow as started and closed. A search finds the same rows without them.
func isNeedlessIndex(statement string) bool {
	match := searchIndex.FindStringSubmatch(statement)
	return match != nil && !slices.Contains(keptIndexes, match[1])
}
