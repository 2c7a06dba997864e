package dev.plumline.source.jdbc;

import dev.plumline.change.JobFailure;
import dev.plumline.flink.StreamType;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.MessageSource;
import dev.plumline.upstream.SourceDatabase;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.connector.jdbc.core.datastream.source.JdbcSource;
import org.apache.flink.connector.jdbc.core.datastream.source.JdbcSourceOptions;
import org.apache.flink.connector.jdbc.core.datastream.source.enumerator.JdbcSourceEnumeratorState;
import org.apache.flink.connector.jdbc.core.datastream.source.reader.JdbcSourceReader;
import org.apache.flink.connector.jdbc.core.datastream.source.reader.JdbcSourceSplitReader;
import org.apache.flink.connector.jdbc.core.datastream.source.reader.RecordAndOffset;
import org.apache.flink.connector.jdbc.core.datastream.source.split.JdbcSourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.ExceptionUtils;

/**
 * The rows of queries as messages, through the JDBC connector's source. Its readers are put
 * together here, because as it builds them they cannot tell which split a row is from, share one
 * connection between threads, and drop the fetch size that makes MySQL stream.
 */
final class QuerySource extends MessageSource<JdbcSourceSplit, JdbcSourceEnumeratorState> {
  private static final long serialVersionUID = 1L;

  /** A few batches of this many rows are in memory at once, however large the rows are. */
  private static final int ROWS_IN_BATCH = 32;

  private static final StreamType<Message> TYPE = StreamType.chainedOnly(Message.class);

  private final JdbcInput input;
  private final SourceDatabase database;

  QuerySource(Plan plan, JdbcInput input) {
    super(plan);
    this.input = input;
    database = input.database(plan.job());
  }

  private JdbcSource<Message> connector(int readers) {
    QueryConnection connection = new QueryConnection(database);
    return JdbcSource.<Message>builder()
        .setSplitter(new QueryParts(input, database, readers))
        .setConnectionProvider(connection)
        .setResultExtractor(new QueryRows(input.positional(), database, connection))
        .setTypeInformation(TYPE)
        .build();
  }

  @Override
  protected SourceReader<Message, JdbcSourceSplit> reader(SourceReaderContext context) {
    Configuration options =
        new Configuration()
            .set(JdbcSourceOptions.AUTO_COMMIT, database.autoCommit())
            .set(JdbcSourceOptions.READER_FETCH_BATCH_SIZE, ROWS_IN_BATCH)
            .set(JdbcSourceOptions.RESULTSET_FETCH_SIZE, QueryRows.firstFetch(database));
    List<QueryConnection> connections = new ArrayList<>();
    Supplier<SplitReader<RecordAndOffset<Message>, JdbcSourceSplit>> splitReaders =
        () -> {
          QueryConnection connection = new QueryConnection(database);
          connections.add(connection);
          QueryRows rows = new QueryRows(input.positional(), database, connection);
          return new JdbcSourceSplitReader<>(
              context, options, TYPE, connection, DeliveryGuarantee.NONE, rows) {
            @Override
            public void handleSplitsChanges(SplitsChange<JdbcSourceSplit> change) {
              // A reader asks for its next split only when it has finished the last.
              rows.begin(change.splits().get(0).splitId());
              super.handleSplitsChanges(change);
            }
          };
        };
    return new JdbcSourceReader<>(splitReaders, options, context) {
      @Override
      public InputStatus pollNext(ReaderOutput<Message> output) throws Exception {
        try {
          return super.pollNext(output);
        } catch (RuntimeException e) {
          SQLException failure =
              ExceptionUtils.findThrowable(e, SQLException.class).orElseThrow(() -> e);
          if (ExceptionUtils.findThrowable(e, JobFailure.class).isPresent()) {
            throw e;
          }
          throw new JobFailure(
              "The query on %s failed: %s".formatted(database, database.describe(failure)), e);
        }
      }

      @Override
      public void close() throws Exception {
        connections.forEach(QueryConnection::closeConnection);
        super.close();
      }
    };
  }

  @Override
  public SplitEnumerator<JdbcSourceSplit, JdbcSourceEnumeratorState> createEnumerator(
      SplitEnumeratorContext<JdbcSourceSplit> context) throws Exception {
    return connector(context.currentParallelism()).createEnumerator(context);
  }

  @Override
  public SplitEnumerator<JdbcSourceSplit, JdbcSourceEnumeratorState> restoreEnumerator(
      SplitEnumeratorContext<JdbcSourceSplit> context, JdbcSourceEnumeratorState state)
      throws Exception {
    return connector(context.currentParallelism()).restoreEnumerator(context, state);
  }

  @Override
  public SimpleVersionedSerializer<JdbcSourceSplit> getSplitSerializer() {
    return connector(1).getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<JdbcSourceEnumeratorState> getEnumeratorCheckpointSerializer() {
    return connector(1).getEnumeratorCheckpointSerializer();
  }
}
