package dev.plumline.job;

import dev.plumline.change.Event;
import dev.plumline.change.Positions;
import dev.plumline.change.Receipt;
import dev.plumline.change.Streams;
import dev.plumline.commit.CommitOperator;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.decode.DecodeOperator;
import dev.plumline.export.Exports;
import dev.plumline.flink.FailureWatch;
import dev.plumline.fold.FoldOperator;
import dev.plumline.fold.RowKey;
import dev.plumline.follow.TargetShapes;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Shares;
import dev.plumline.source.Connector;
import dev.plumline.stage.StageOperator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A job that has passed its checks and is ready to be submitted.
 *
 * @param read the positions that it goes on from if it has no state
 * @param notes what the user should know before it starts, a line each. They are in the log already
 */
public record Launch(
    Plan plan, Run run, Configuration configuration, Positions read, List<String> notes) {
  private static final Logger LOG = LoggerFactory.getLogger(Launch.class);

  /**
   * Runs {@code init-sql}, checks the job, and makes the work schema. Throws {@link SetupException}
   * if anything is wrong.
   */
  public static Launch prepare(JobSpec job, Configuration flink, Start start) {
    try (Session session = Session.openOrExplain(job.target());
        Wait unused = Waits.of(job).watch(session)) {
      Preflight.runInitSql(session, job);
      Preflight checked = Preflight.of(session, job, start);
      new WorkSchema(job).create(session, checked.plan().server());
      new Shares(checked.plan()).note(session);

      StatelessStart stateless =
          StatelessStart.claim(session, checked.plan(), checked.run(), start);
      List<String> notes = new ArrayList<>(stateless.lines(start));
      Warnings.of(checked.plan()).forEach(warning -> notes.add("Warning: " + warning));
      notes.forEach(LOG::warn);
      return new Launch(
          checked.plan(),
          checked.run().withoutState(stateless.after() != null, stateless.warnings()),
          FlinkOptions.of(job, flink, start.savepoint()),
          stateless.read(),
          notes);
    } catch (SQLException e) {
      throw new SetupException(Fault.describe(e), e);
    }
  }

  /**
   * Adds the operators: read, decode, fold, export, stage, commit. Their uids are part of every
   * savepoint.
   */
  public void wire(StreamExecutionEnvironment env) {
    env.configure(configuration);
    if (plan.bounded()) {
      env.getCheckpointConfig().disableCheckpointing();
      env.getCheckpointConfig().setCheckpointIntervalDuringBacklog(0);
    }
    FailureRecorder failures = new FailureRecorder(plan.job(), run);
    DataStream<Message> messages =
        Connector.of(plan.job()).source(plan, read).addTo(env).uid("read");
    DataStream<Event> folded =
        messages
            .transform(
                "decode",
                Streams.EVENTS,
                new FailureWatch<>(
                    new DecodeOperator(plan, TargetShapes.factory(plan, run)), failures))
            .uid("decode")
            .keyBy(RowKey::of, RowKey.TYPE)
            .transform("fold", Streams.EVENTS, new FailureWatch<>(new FoldOperator(plan), failures))
            .uid("fold");

    // A continuous job always has the export's operators, so that a savepoint restores after its
    // last export is removed.
    boolean exports =
        !plan.bounded() || plan.job().tables().stream().anyMatch(entry -> entry.export() != null);
    Exports.Split split = exports ? Exports.wire(folded, plan) : null;
    DataStream<Receipt> staged =
        (split == null ? folded : split.rows())
            .transform("stage", Streams.RECEIPTS, new StageOperator(plan, run))
            .uid("stage");

    (split == null ? staged : staged.union(split.files()))
        .transform(
            "commit",
            Types.VOID,
            new FailureWatch<>(new CommitOperator(plan, run, env.getParallelism()), failures))
        .uid(CommitOperator.UID)
        .forceNonParallel()
        .sinkTo(new DiscardingSink<>())
        .name("end")
        .uid("end")
        .setParallelism(1);
  }
}
