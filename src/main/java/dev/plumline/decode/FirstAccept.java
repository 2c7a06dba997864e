package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.message.Message;
import java.io.IOException;
import java.util.AbstractMap.SimpleEntry;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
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
  private static final long NOT_ALL_REPORTED = -2;

  private final int reader;
  private final int readers;
  private final GlobalAggregateManager jobManager;
  private boolean happened;
  private boolean sawChange;
  private Event.@Nullable Reject sawReject;
  private Event.@Nullable Reject first;
  private long rejected;
  private boolean fromStart = true;
  private long file = -1;

  FirstAccept(boolean happened, int reader, int readers, GlobalAggregateManager jobManager) {
    this.happened = happened;
    this.reader = reader;
    this.readers = readers;
    this.jobManager = jobManager;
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
    } else {
      sawChange = true;
    }
  }

  void afterMessage(Message message) throws IOException {
    if (happened || message instanceof Message.End) {
      return;
    }
    long number = fileOf(message);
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
    if (!happened) {
      Verdict verdict = report(rejected);
      happened = verdict.rejected() == ACCEPTED;
      if (verdict.rejected() >= MOST_REJECTS) {
        throw failure(verdict.cause());
      }
    }
  }

  private Verdict report(long count) throws IOException {
    if (readers == 1) {
      return new Verdict(count, cause());
    }
    // Only the JDK's own classes are sure to be known where the call is unpacked.
    Map.Entry<Long, String> sum =
        jobManager.updateGlobalAggregate(
            "plumline-first-accept",
            new SimpleEntry<>(reader, new SimpleEntry<>(count, cause())),
            new Sum(readers));
    return new Verdict(sum.getKey(), sum.getValue());
  }

  private String cause() {
    return first == null ? "" : first.origin() + ": " + first.reason();
  }

  private static JobFailure failure(String cause) {
    return new JobFailure(
        "The job rejected 1,000 records before it accepted one, so a setting is probably wrong. The first was "
            + cause);
  }

  private static long fileOf(Message message) {
    if (message instanceof Message.Json json) {
      return json.place().file();
    }
    return message instanceof Message.Fields fields
        ? fields.place().file()
        : ((Message.Unreadable) message).place().file();
  }

  private record Verdict(long rejected, String cause) {}

  /** Keeps each reader's latest count and cause. */
  private record Sum(int readers)
      implements AggregateFunction<
          Map.Entry<Integer, Map.Entry<Long, String>>,
          Map<Integer, Map.Entry<Long, String>>,
          Map.Entry<Long, String>> {
    @Override
    public Map<Integer, Map.Entry<Long, String>> createAccumulator() {
      return new TreeMap<>();
    }

    @Override
    public Map<Integer, Map.Entry<Long, String>> add(
        Map.Entry<Integer, Map.Entry<Long, String>> report,
        Map<Integer, Map.Entry<Long, String>> reports) {
      reports.put(report.getKey(), report.getValue());
      return reports;
    }

    @Override
    public Map.Entry<Long, String> getResult(Map<Integer, Map.Entry<Long, String>> reports) {
      long total = 0;
      String cause = "";
      for (Map.Entry<Long, String> report : reports.values()) {
        if (report.getKey() == ACCEPTED) {
          return new SimpleEntry<>(ACCEPTED, "");
        }
        total += report.getKey();
        cause = cause.isEmpty() ? report.getValue() : cause;
      }
      return new SimpleEntry<>(reports.size() < readers ? NOT_ALL_REPORTED : total, cause);
    }

    @Override
    public Map<Integer, Map.Entry<Long, String>> merge(
        Map<Integer, Map.Entry<Long, String>> some, Map<Integer, Map.Entry<Long, String>> others) {
      some.putAll(others);
      return some;
    }
  }
}
