package dev.plumline.stage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import java.util.Base64;
import java.util.Random;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The database tries only once to compress a large value. */
class LargeRowsTest {
  @RegisterExtension final Job job = new Job();

  @ParameterizedTest
  @CsvSource({"90000, 1, e", "90, 1000, x"})
  void stagingCompressesOnlyWhatRepeats(int bytes, int repeats, String storage) throws Exception {
    byte[] noise = new byte[bytes];
    new Random(17).nextBytes(noise);
    String body = Base64.getEncoder().encodeToString(noise).repeat(repeats);
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, body text); CREATE TABLE seen (how text)");
    job.define(
        Job.FILES + "tables: [{name: t}]",
        "post-sql: INSERT INTO seen SELECT DISTINCT attstorage::text FROM pg_attribute WHERE attname = 'c1'");
    job.feed("{'id':1,'body':'" + body + "'}").run();

    assertThat(job.db.rows("SELECT how FROM seen")).containsExactly(storage);
    assertThat(job.db.rows("SELECT body FROM t")).containsExactly(body);
  }
}
