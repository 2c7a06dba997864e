package dev.plumline.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.config.SetupException;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.testing.Job;
import dev.plumline.testing.Oracle;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Staging through the segments. Most of it needs a Greenplum on this machine. */
class GpfdistTest {
  private static final String ON = "gpfdist: {bind: 127.0.0.1}";

  /** The writer listens at one address, and the segments are sent to another. */
  private static final String ASTRAY = "gpfdist: {bind: 127.0.0.1, host: 127.0.0.2}";

  private static final String EXTERNAL_TABLES = "pg_class WHERE relname ~ '^plumline_gpfdist'";
  private static final String A_SECRET = "[0-9a-f]{32}";

  @RegisterExtension final Job job = new Job();

  @Test
  void postgresIsRefused() {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(Oracle.TABLE);
    job.define(Job.WATCHED + Oracle.ENTRY, ON);
    assertThatThrownBy(job::start)
        .hasMessageContaining("target.gpfdist is for Greenplum, and the target is PostgreSQL");
  }

  @ParameterizedTest
  @ValueSource(strings = {"9-8", "0-9", "65536", "http"})
  void portsMustBeARange(String ports) {
    job.define(Job.FILES + Oracle.ENTRY, "gpfdist: {bind: 127.0.0.1, ports: " + ports + "}");
    assertThatThrownBy(job::spec).hasMessageContainingAll(ports, "such as 8080-8089");
  }

  @Nested
  class OnGreenplum {
    @BeforeEach
    void needsGreenplum() {
      assumeTrue(
          job.db.server().greenplum() && Postgres.sharedServer().getHost().equals("127.0.0.1"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"BY (id)", "RANDOMLY"})
    void severalWritersGiveTheSortedResultThroughACrash(String spread) throws Exception {
      job.db.execute(
          "CREATE TABLE t (id int, a int, b int, c int, v bigint) DISTRIBUTED " + spread);
      Oracle oracle = new Oracle(1);
      job.define(Job.WATCHED + Oracle.ENTRY.replace("t,", "t, key: id,"), ON).parallelism(3);
      Job.Running running = job.start();
      job.feed(oracle.nextLines(1000, 600)).awaitRows(Oracle.QUERY, oracle.rows());
      assertThat(job.db.count(EXTERNAL_TABLES)).isEqualTo(3);

      job.feed(oracle.nextLines(1000, 600)).crash();
      job.feed(oracle.nextLines(1000, 600)).awaitRows(Oracle.QUERY, oracle.rows());
      running.cancel();
      await().until(() -> job.db.count(EXTERNAL_TABLES) == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF8", "LATIN1"})
    void valuesAndRejectsAreThoseOfCopy(String encoding) throws Exception {
      job.db.create("ENCODING '" + encoding + "' TEMPLATE template0");
      job.db.execute(
          """
          CREATE TYPE mood AS ENUM ('sad', 'ok');
          CREATE TABLE copied (id int, t text, v varchar(5), c char(3), n numeric(6, 2), b bytea, z timestamptz,
            i interval, j jsonb, a text[], m mood, bits bit(3), cash money, p point, last text);
          CREATE TABLE fetched (LIKE copied)""");
      job.feed(
          "{'id':1,'t':'é\\t\\n\\r\\\\N\\\\.','v':'five5','c':'ab','n':1.005,'b':'\\\\x00ff','last':''}",
          "{'id':2,'z':'2024-01-02T03:04:05+01:00','i':'1 day','j':{'k':'é'},'a':['x,y',null]}",
          "{'id':3,'m':'ok','bits':'101','cash':12.5,'p':'(1,2)'}",
          "{'id':4,'t':'" + "large é".repeat(2_000_000) + "'}",
          "{'id':5,'t':'€'}",
          "{'id':6,'p':'nowhere'}",
          "{'id':");
      job.define(Job.FILES + "name: copied\ntables: [{name: copied, mode: copy}]").run();
      job.define(Job.FILES + "name: fetched\ntables: [{name: fetched, mode: copy}]", ON).run();

      String rows = "SELECT id, md5(x::text) FROM %s x ORDER BY id";
      assertThat(job.db.rows(rows.formatted("fetched")))
          .hasSize(encoding.equals("LATIN1") ? 4 : 5)
          .isEqualTo(job.db.rows(rows.formatted("copied")));
      String rejects = "SELECT reason, record FROM plumline.rejects WHERE job = '%s' ORDER BY 2";
      assertThat(job.db.rows(rejects.formatted("fetched")))
          .isEqualTo(job.db.rows(rejects.formatted("copied")));
    }

    @Test
    void tablesAndShapesOfOneWidthShareAnExternalTable() throws Exception {
      job.db.execute(
          "CREATE TABLE a (id int PRIMARY KEY, x text); CREATE TABLE b (id int PRIMARY KEY, x int)");
      job.define(Job.WATCHED + "tables: [{name: a, from: .*}, {name: b, from: .*}]", ON).start();
      job.feed("{'id':1,'x':1}").awaitRows("SELECT a.x, b.x FROM a JOIN b USING (id)", "1|1");

      job.db.execute("ALTER TABLE b ALTER x TYPE numeric");
      job.feed("{'id':1,'x':1.5}").awaitRows("SELECT a.x, b.x FROM a JOIN b USING (id)", "1.5|1.5");
      assertThat(job.db.count(EXTERNAL_TABLES)).isOne();

      job.db.execute("ALTER TABLE b ADD y date");
      job.feed("{'id':1,'y':'2024-01-02'}").awaitRows("SELECT x, y FROM b", "1.5|2024-01-02");
    }

    @Test
    void rowTooWideForStagingIsTheOnlyReject() throws Exception {
      List<String> names = IntStream.range(0, 1500).mapToObj(i -> "c" + i).toList();
      job.db.execute(
          names.stream().collect(joining(" text, ", "CREATE TABLE t (id int, ", " text)")));
      String full = "':'" + "x".repeat(22) + "'";
      job.feed("{'id':1}", names.stream().collect(joining(full + ",'", "{'id':2,'", full + "}")));
      job.define(Job.FILES + "tables: [{name: t, mode: copy}]", ON).run();

      assertThat(job.db.rows("SELECT id FROM t")).containsExactly("1");
      assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
          .singleElement()
          .asString()
          .contains("too big");
    }

    @Test
    void checkSaysWhenTheSegmentsCannotReachIt() throws Exception {
      job.db.execute(Oracle.TABLE);
      assertThat(check(ON)).doesNotContain("warning");
      assertThatThrownBy(() -> check(ASTRAY))
          .isInstanceOf(SetupException.class)
          .hasMessageContainingAll("does not work at 127.0.0.2:", "refused", "firewall")
          .satisfies(
              e ->
                  assertThat(ExceptionUtils.stringifyException(e)).doesNotContainPattern(A_SECRET));
    }

    @Test
    void runThatCannotBeReachedFailsWithoutTheSecret() throws Exception {
      job.db.execute(Oracle.TABLE);
      job.feed("{'id':1,'v':1}").define(Job.FILES + Oracle.ENTRY, ASTRAY, "retry-for: 0s");
      assertThat(job.start().end().orElseThrow())
          .contains("segments cannot fetch rows from 127.0.0.2:")
          .doesNotContainPattern(A_SECRET);
    }

    @Test
    void checkNamesTheGrantThatIsMissing() throws IOException {
      String role = "plumline_test_" + Long.toHexString(System.nanoTime());
      job.db.execute(
          "CREATE ROLE %1$s; CREATE SCHEMA plumline; GRANT ALL ON SCHEMA plumline TO %1$s; %2$s; ALTER TABLE t OWNER TO %1$s"
              .formatted(role, Oracle.TABLE));
      try {
        String asRole = ON + "\nsession: SET ROLE " + role;
        String grant =
            "ALTER ROLE " + role + " CREATEEXTTABLE (type = 'readable', protocol = 'gpfdist')";
        assertThatThrownBy(() -> check(asRole)).hasMessageEndingWith(grant);
        job.db.execute(grant);
        assertThat(check(asRole)).contains("public.t");
      } finally {
        job.db.execute("DROP OWNED BY %1$s; DROP ROLE %1$s".formatted(role));
      }
    }

    /** Each segment gets no rows, or a row that lacks its end, or no last block. */
    @ParameterizedTest
    @ValueSource(strings = {"D\0\0\0\0", "D\0\0\0\6" + "1\t12", "D\0\0\0\6" + "1\t123\n"})
    void shortTransferIsAPassingFaultAndStagesNothing(String body) throws Exception {
      job.db.execute("CREATE TABLE staged (_id bigint, n int)");
      var table = new StagingSql.StagingTable(List.of("_id bigint", "n int"), "");
      CopyText rows = new CopyText();
      for (int row = 0; row < job.db.count("gp_dist_random('gp_id')"); row++) {
        rows.beginRow();
        rows.add(123);
        rows.endRow();
      }
      job.define(Job.FILES + Oracle.ENTRY, ASTRAY);
      try (Gpfdist gpfdist = new Gpfdist(job.spec().target().gpfdist());
          ServerSocket standIn =
              new ServerSocket(
                  Integer.parseInt(gpfdist.address().replaceFirst(".*:", "")),
                  0,
                  InetAddress.getAllByName("127.0.0.2")[0]);
          Session session = job.db.session()) {
        new Thread(() -> answer(standIn, body)).start();
        assertThatThrownBy(() -> gpfdist.send(session, "staged", table, rows))
            .isInstanceOfSatisfying(
                SQLException.class, e -> assertThat(Fault.of(e)).isEqualTo(Fault.PASSING))
            .hasMessageFindingMatch("delivered 0 rows|closed connection");
      }
      assertThat(job.db.count("staged")).isZero();
    }

    private static void answer(ServerSocket standIn, String body) {
      while (!standIn.isClosed()) {
        try (Socket segment = standIn.accept()) {
          segment
              .getOutputStream()
              .write(("HTTP/1.0 200 OK\r\nX-GP-PROTO: 1\r\n\r\n" + body).getBytes(ISO_8859_1));
          segment.shutdownOutput();
          segment.getInputStream().readAllBytes();
        } catch (IOException ended) {
          // The segment has gone, or the test is over.
        }
      }
    }

    private String check(String target) throws IOException {
      return job.define(Job.WATCHED + Oracle.ENTRY, target).check(Job.AFRESH);
    }
  }
}
