package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.flink.SubtaskBoard;
import dev.plumline.message.Message;
import java.io.IOException;
import java.util.AbstractMap.SimpleEntry;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Fails a job that rejects 1,000 records before it accepts one, since then a setting is wrong and
 * not the data.
 *
 * <p>Parallel readers never fail a job that one reader would let through. A reader fails it at once
 * only if it has itself read everything from the source's start. Otherwise the readers add up their
 * rejects, in the job manager, at each checkpoint and at the end, and fail the job if all have
 * reported and none has accepted a record.
 */
final class FirstAccept {
  static final int MOST_REJECTS = 1000;

  private static final long ACCEPTED = -1;

  private final SubtaskBoard board;
  private final int readers;
  private boolean happened;
  private boolean sawChange;
  private Event.@Nullable Reject sawReject;
  private Event.@Nullable Reject first;
  private long rejected;
  private boolean fromStart = true;
  private long file = -1;

  FirstAccept(boolean happened, SubtaskBoard board) {
    this.happened = happened;
    this.board = board;
    this.readers = board.subtasks();
  }

  /** Whether the job is known to have accepted a record, in this run or one that it restored. */
  boolean happened() {
    return happened;
  }

  void see(Event event) {
    if (happened) {
      return;
    }
    if (event instanceof Event.Reject reject) {
      sawReject = reject;
    } else if (event instanceof Event.Change) {
      sawChange = true;
    }
  }

  void afterMessage(Message message) throws IOException {
    if (happened || !(message instanceof Message.Data data)) {
      return;
    }
    long number = data.place().file();
    fromStart &= readers == 1 || (number >= 0 && (number == file || number == file + 1));
    file = number;
    if (sawChange) {
      happened = true;
      report(ACCEPTED);
    } else if (sawReject != null) {
      first = first == null ? sawReject : first;
      sawReject = null;
      if (++rejected >= MOST_REJECTS && fromStart) {
        throw failure(cause());
      }
    }
  }

  /** Adds this reader's rejects to the others'. */
  void confer() throws IOException {
    if (happened) {
      return;
    }
    Collection<Map.Entry<Long, String>> reports = report(rejected).values();
    happened = reports.stream().anyMatch(report -> report.getKey() == ACCEPTED);
    if (!happened
        && reports.size() == readers
        && reports.stream().mapToLong(Map.Entry::getKey).sum() >= MOST_REJECTS) {
      var rejecting = reports.stream().filter(report -> report.getKey() > 0);
      throw failure(rejecting.findFirst().orElseThrow().getValue());
    }
  }

  /** Gives each reader's latest count and cause. */
  private Map<Integer, Map.Entry<Long, String>> report(long count) throws IOException {
    return board.post("plumline-first-accept", new SimpleEntry<>(count, cause()));
  }

  private String cause() {
    return first == null ? "" : first.origin() + ": " + first.reason();
  }

  private static JobFailure failure(String cause) {
    return new JobFailure(
        "The job rejected 1,000 records before it accepted one, so a setting is probably wrong. The first was "
            + cause);
  }
}
