package dev.plumline.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Mirrors of SQL Server and Oracle, from messages that are written here as Debezium describes them
 * under its default settings. No real server or connector takes part.
 */
class OtherConnectorsTest {
  private static final String JOB =
      """
      source: {path: in, format: debezium-json}
      tables: [{name: '{schema}.*', key: id, evolve: true%s}]""";

  @RegisterExtension final Job job = new Job();

  /** In the fields, a name that starts with a dot is Debezium's, and Decimal is Connect's. */
  private static String message(String fields, String source, String op, String after) {
    return "{'schema':{'fields':[{'field':'after','type':'struct','fields':[%s]}]},'payload':{'op':'%s','source':{%s},'after':{%s}}}"
        .formatted(
            fields
                .replace("\n", "")
                .replace("'.", "'io.debezium.")
                .replace("'Decimal'", "'org.apache.kafka.connect.data.Decimal'"),
            op,
            source,
            after);
  }

  @Test
  void sqlServersTableIsMadeAndOrderedByItsLog() throws Exception {
    String fields =
        """
        {'field':'Id','type':'int32'},{'field':'Paid','type':'boolean'},
        {'field':'Total','type':'bytes','name':'Decimal','parameters':{'scale':'4','connect.decimal.precision':'19'}},
        {'field':'PlacedAt','type':'int64','name':'.time.NanoTimestamp'},
        {'field':'SentAt','type':'string','name':'.time.ZonedTimestamp'}""";
    String source =
        "'connector':'sqlserver','db':'Shop','schema':'dbo','table':'Orders','commit_lsn':'00000027:00000%s:0005','change_lsn':'00000027:00000%1$s:0003','event_serial_no':1";
    String row =
        "'Id':1,'Paid':%s,'Total':'MDk=','PlacedAt':1709208000123456700,'SentAt':'2024-02-29T12:00:00+01:00'";
    job.define(JOB.formatted(", order-by: log-position"))
        .feed(
            message(fields, source.formatted("ac0"), "u", row.formatted(true)),
            message(fields, source.formatted("758"), "c", row.formatted(false)))
        .run();

    assertThat(columns())
        .containsExactly(
            "Id integer",
            "Paid boolean",
            "Total numeric(19,4)",
            "PlacedAt timestamp without time zone",
            "SentAt timestamp with time zone");
    assertThat(
            job.db.rows(
                "SELECT \"Paid\", \"Total\", \"PlacedAt\", \"SentAt\" AT TIME ZONE 'UTC' FROM dbo.\"Orders\""))
        .containsExactly("t|1.2345|2024-02-29 12:00:00.123457|2024-02-29 11:00:00");
  }

  @Test
  void oraclesNamesBecomeLowerCaseAndAnUnchangedLobStays() throws Exception {
    String fields =
        """
        {'field':'ID','type':'struct','name':'.data.VariableScaleDecimal'},{'field':'STARS','type':'int8'},
        {'field':'ROUNDED','type':'bytes','name':'Decimal','parameters':{'scale':'-2','connect.decimal.precision':'20'}},
        {'field':'PLACED','type':'int64','name':'.time.Timestamp'},
        {'field':'WAIT','type':'int64','name':'.time.MicroDuration'},{'field':'NOTE','type':'string'}""";
    String source =
        "'connector':'oracle','db':'ORCLPDB1','schema':'SHOP','table':'ORDERS','scn':'%d','commit_scn':'%1$d'";
    String row =
        "'ID':{'scale':0,'value':'Bw=='},'STARS':%d,'ROUNDED':'DA==','PLACED':1709208001000,'WAIT':90000000,'NOTE':'%s'";
    job.define(JOB.formatted(""))
        .feed(
            message(fields, source.formatted(999), "c", row.formatted(1, "long")),
            message(
                fields,
                source.formatted(1000),
                "u",
                row.formatted(5, "__debezium_unavailable_value")))
        .run();

    assertThat(columns())
        .containsExactly(
            "id numeric",
            "stars smallint",
            "rounded numeric",
            "placed timestamp without time zone",
            "wait interval",
            "note text");
    assertThat(job.db.rows("SELECT * FROM shop.orders"))
        .containsExactly("7|5|1200|2024-02-29 12:00:01|00:01:30|long");
  }

  private List<String> columns() throws SQLException {
    return SourceComparison.columns(job.db).stream()
        .map(column -> column.name() + " " + column.type())
        .toList();
  }
}
