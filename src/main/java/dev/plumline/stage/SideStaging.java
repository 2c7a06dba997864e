package dev.plumline.stage;

import dev.plumline.change.Event;
import dev.plumline.change.Receipt.Staged;
import dev.plumline.db.Database;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.StagingName;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Staging for a command beside the job. Its tables are named as a bounded run's, so that no job
 * drops them while it is connected, and any does if it is killed.
 */
public final class SideStaging implements AutoCloseable {
  private final Plan plan;
  private final Run run;
  private final Database database;
  private StageWriter writer;

  public SideStaging(Plan plan, Run run) {
    this.plan = plan;
    this.run = run;
    database = new WorkSchema(plan.job()).connect(plan, run);
    writer = new StageWriter(plan, database, Transport.COPY, 0);
  }

  /** Stages a feed's rows or changes, and hands over those that staging itself refuses. */
  public Optional<Staged> write(Feed feed, List<Event> rows, Consumer<Event.Reject> refused)
      throws SQLException, InterruptedException {
    RowWindow window = new RowWindow(plan, feed.target(), RowWindow.shapeOf(plan, feed), 0);
    for (Event event : rows) {
      if (event instanceof Event.Row row) {
        window.merge(row);
      } else {
        window.append((Event.Change) event);
      }
    }
    StagingName name = StagingName.of(plan, run, feed, 0).asBounded();
    StageWriter.Written written = writer.write(name, window);
    written.rejects().forEach(refused);
    return Optional.ofNullable(written.receipt());
  }

  /** Drops its tables, and those that a killed command left. */
  public void clear() throws SQLException, InterruptedException {
    StagingSweep sweep = new StagingSweep(new WorkSchema(plan.job()), run);
    database.retrying(sweep::dropOwn);
    database.retrying(session -> sweep.dropLeftovers(session, false));
    writer = new StageWriter(plan, database, Transport.COPY, 0);
  }

  @Override
  public void close() {
    database.close();
  }
}
