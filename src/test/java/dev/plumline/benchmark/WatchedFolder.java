package dev.plumline.benchmark;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A watched folder that nobody empties. */
final class WatchedFolder implements Scenario {
  private static final int ROWS_A_FILE = 10;

  @Override
  public Report run(Bench bench) throws Exception {
    int files = bench.settings.scaled(30_000);
    long rows = (files + 1L) * ROWS_A_FILE;
    try (Trial trial = bench.trial(List.of("CREATE TABLE t (id int, note text)"))) {
      Inbox inbox = new Inbox(trial);
      for (int file = 0; file < files; file++) {
        inbox.add(lines(file));
      }
      Commits commits =
          new Job(trial, "source: {path: in, watch: 1s}\ntables: [{name: t, mode: copy}]")
              .heap("1g")
              .follow(Duration.ofMillis(250));
      double all = trial.seconds(() -> commits.awaitRecords(rows - ROWS_A_FILE));
      double next =
          trial.seconds(
              () -> {
                inbox.add(lines(files));
                commits.awaitRecords(rows);
              });
      Bench.requireEqual(
          "The count of rows and of ids",
          trial.database.text("SELECT count(*) || ' ' || count(DISTINCT id) FROM t"),
          rows + " " + rows);
      return new Report(
              "A large watched folder",
              Report.format(
                  "One job appends files of %d rows. It has `watch: 1s`, and commits every 5 s.",
                  ROWS_A_FILE))
          .row(
              Report.format("%,d files, 1 GiB heap", files), Report.seconds(all), "", "it finishes")
          .row("One more file", Report.seconds(next));
    }
  }

  private static Stream<String> lines(int file) {
    return IntStream.range(file * ROWS_A_FILE, (file + 1) * ROWS_A_FILE)
        .mapToObj(id -> "{\"id\":" + id + ",\"note\":\"the order with the number " + id + "\"}");
  }
}
