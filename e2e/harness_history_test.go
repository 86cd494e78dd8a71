package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/payloom/payloom/internal/app"
)

var record = flag.Bool("record", false, "save the workflow histories and the database dump that testdata lacks")

// The steps of workflows, as the Temporal UI shows them.
const (
	stepApply      = "Apply callbacks and requests"
	stepScreen     = "Pass the risk gate and start paying"
	stepLapse      = "End a review or challenge that nobody answered"
	stepPost       = "Move the money between our accounts"
	stepSend       = "Hand the order to its channel"
	stepQuery      = "Ask the channel where the order stands"
	stepClose      = "Ask the channel not to take the money"
	stepRelease    = "Free the payees' shares"
	stepChannel    = "Wait for the channel"
	stepBuyer      = "Wait for the buyer"
	stepAtChannels = "Send, query or close the orders at their channel"
	stepItsTime    = "Wait for its time to execute"
	stepDownload   = "Download the statement and store its lines"
	stepMatch      = "Match lines, book fees and settle orders"
	stepMissing    = "Look for orders that the statement lacks"
	stepResult     = "Record the result"
)

// search lists workflow runs, newest first, as the Temporal UI's search box does.
func (s *system) search(query string) []*workflow.WorkflowExecutionInfo {
	s.t.Helper()
	found, err := s.Temporal.ListWorkflow(s.t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
	require.NoError(s.t, err)
	return found.GetExecutions()
}

// runsOf is the search for the runs of a workflow and, if it is an order's, for those that the order has shared.
func runsOf(workflowID fmt.Stringer) string {
	return fmt.Sprintf("(WorkflowId = '%[1]s' OR PayloomOrders = '%[1]s')", workflowID)
}

// history returns a run's history so far. An empty run ID means the latest run.
func (s *system) history(workflowID, runID string) *history.History {
	s.t.Helper()
	var all history.History
	for events := s.Temporal.GetWorkflowHistory(s.t.Context(), workflowID, runID, false,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		next, err := events.Next()
		require.NoError(s.t, err)
		all.Events = append(all.Events, next)
	}
	return &all
}

func (s *system) text(payload *common.Payload) (text string) {
	require.NoError(s.t, json.Unmarshal(payload.GetData(), &text))
	return text
}

// storyOf returns the summaries of a history's steps.
func (s *system) storyOf(past *history.History) (story []string) {
	for _, e := range past.GetEvents()[1:] {
		if summary := e.GetUserMetadata().GetSummary(); summary != nil {
			story = append(story, s.text(summary))
		}
	}
	return story
}

// tells reports whether the story has the steps in this order. Wakes may come at any time and add others.
func tells(story, steps []string) bool {
	for _, step := range steps {
		at := slices.Index(story, step)
		if at < 0 {
			return false
		}
		story = story[at+1:]
	}
	return true
}

// awaitStory waits until a finished run of the workflow, or one that its order shared, has taken the steps.
// It returns that run's history.
func (s *system) awaitStory(workflowID fmt.Stringer, steps ...string) (found *history.History) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("a run of %s that tells %q", workflowID, steps), func() (any, bool) {
		var stories [][]string
		for _, run := range s.search(runsOf(workflowID) + " AND ExecutionStatus != 'Running'") {
			found = s.history(run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId())
			if stories = append(stories, s.storyOf(found)); tells(s.storyOf(found), steps) {
				return nil, true
			}
		}
		return stories, false
	})
	return found
}

// awaitStep waits until the workflow's latest run has come to a step.
func (s *system) awaitStep(workflowID fmt.Stringer, step string) {
	s.t.Helper()
	s.awaitRunOf(workflowID)
	eventually(s.t, fmt.Sprintf("%s to come to %q", workflowID, step), func() (any, bool) {
		story := s.storyOf(s.history(workflowID.String(), ""))
		return story, slices.Contains(story, step)
	})
}

// awaitRunOf waits until the workflow exists, and returns the status of its latest run.
func (s *system) awaitRunOf(workflowID fmt.Stringer) (status enums.WorkflowExecutionStatus) {
	s.t.Helper()
	eventually(s.t, "the workflow "+workflowID.String(), func() (any, bool) {
		described, err := s.Temporal.DescribeWorkflow(s.t.Context(), workflowID.String(), "")
		if err == nil {
			status = described.Status
		}
		return err, err == nil
	})
	return status
}

// awaitRest waits until the workflow's latest run has ended by itself, as its order has.
func (s *system) awaitRest(workflowID fmt.Stringer) {
	s.t.Helper()
	eventually(s.t, workflowID.String()+" to complete", func() (any, bool) {
		status := s.awaitRunOf(workflowID)
		return status, status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED ||
			status == enums.WORKFLOW_EXECUTION_STATUS_FAILED || status == enums.WORKFLOW_EXECUTION_STATUS_CANCELED
	})
}

// keep saves a history for the replay test, under -record, unless there is one of that name.
func (s *system) keep(name string, past *history.History) {
	s.t.Helper()
	file := filepath.Join("..", "workflows", "testdata", name+".json")
	if _, err := os.Stat(file); err == nil || !*record {
		return
	}
	require.NoError(s.t, protorange.Range(past.ProtoReflect(), scrub))
	past.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().TaskQueue = &taskqueue.TaskQueue{
		Name: app.DefaultTaskQueue,
	}
	text := []byte("{\"events\": [\n")
	for n, e := range past.GetEvents() {
		line, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(e)
		require.NoError(s.t, err)
		require.NoError(s.t, (*jsontext.Value)(&line).Compact())
		if n > 0 {
			text = append(text, ",\n"...)
		}
		text = append(text, line...)
	}
	require.NoError(s.t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(s.t, os.WriteFile(file, append(text, "\n]}\n"...), 0o644))
}

// These fields name the host, the process or the build, or only take room. Replay needs only the first task queue.
var scrubbed = []protoreflect.Name{
	"identity", "task_queue", "worker_version", "binary_checksum", "build_id", "stack_trace",
	"task_id", "request_id", "history_size_bytes", "metering_metadata",
}

func scrub(values protopath.Values) error {
	if message, isMessage := values.Index(-1).Value.Interface().(protoreflect.Message); isMessage {
		for field := range message.Range {
			if slices.Contains(scrubbed, field.Name()) {
				message.Clear(field)
			}
		}
	}
	return nil
}
