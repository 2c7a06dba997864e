package dev.plumline.commit;

import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.export.Exports;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.Outbox;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Plan;
import dev.plumline.stage.StagingSweep;
import java.io.IOException;
import java.sql.SQLException;

/** A bounded run that failed or was cancelled, perhaps after its commit. */
public final class BrokenLoad implements AutoCloseable {
  private final Plan plan;
  private final Run run;
  private final WorkSchema work;
  private final Database database;

  public BrokenLoad(Plan plan, Run run) {
    this.plan = plan;
    this.run = run;
    work = new WorkSchema(plan.job());
    database = work.connect(plan, run);
  }

  /** Asks the ledger. A COMMIT that is still under way holds the lock, so the answer is final. */
  public boolean isCommitted() throws SQLException {
    return database.once(session -> session.transaction(this::isCommitted));
  }

  private boolean isCommitted(Session session) throws SQLException {
    session.execute("SET LOCAL lock_timeout = '5s'");
    work.awaitCommit(session);
    return new Ledger(work).has(session, run.id());
  }

  /** Does what follows the commit. */
  public void finish() throws SQLException, InterruptedException, IOException {
    Outbox outbox = new Outbox(plan, run, database);
    outbox.publishLeftovers();
    Outbox.requireNone(database.retrying(outbox::lost));
    Exports.markSuccess(plan);
    database.retrying(new StagingSweep(work, run)::dropOwn);
  }

  @Override
  public void close() {
    database.close();
  }
}
