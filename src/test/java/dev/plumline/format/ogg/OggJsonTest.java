package dev.plumline.format.ogg;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import org.junit.jupiter.api.Test;

class OggJsonTest extends DecodingTest {
  @Test
  void upperCaseNamesFindTheirTablesAndColumns() {
    Decoding t = files("ogg-json", T, "name: public.*");
    assertThat(
            t.read(
                "{'table':'PDB.HR.T','op_type':'I','op_ts':'1970-01-01 00:00:02.500000','before':{},'after':{'ID':1,'A':'x'}}",
                "{'table':'HR.T','op_type':'D','before':{'ID':1},'after':null}",
                "{'table':'HR.OTHER','op_type':'I','after':{'ID':1}}"))
        .containsExactly("t: id=1 a=x", "t delete: id=1");
    assertThat(t.decoder.takeTally(true).oldestMillis()).isEqualTo(2500);
    assertThat(t.reject("{'table':'HR.T','op_type':'T'}").reason()).contains("truncate");
  }

  @Test
  void updateMayCarryOnlyWhatChanged() {
    assertThat(
            files("ogg-json", T, "name: t")
                .read(
                    "{'op_type':'U','before':{},'after':{'ID':1,'N':2}}",
                    "{'op_type':'U','before':{'ID':1,'A':'x'},'after':{'N':3}}"))
        .containsExactly("t: id=1 n=2", "t: id=1 n=3");
  }

  @Test
  void changedKeyCarriesOverWhatTheMessageHasAndReportsTheRest() {
    Decoding t = files("ogg-json", T, "name: t");
    assertThat(t.read("{'op_type':'U','before':{'ID':1,'A':'x','N':null},'after':{'ID':2}}"))
        .containsExactly("t delete: id=1", "t: id=2 a=x n=NULL");
    assertThat(t.decoder.takeTally(true).tables().get("public.t").droppedFields()).isZero();
    t.read("{'op_type':'U','before':{'ID':2},'after':{'ID':3,'N':1}}");
    assertThat(t.decoder.takeTally(true).tables().get("public.t").warnings())
        .singleElement()
        .asString()
        .contains("column a");
  }

  @Test
  void appendedUpdateTakesWhatOnlyTheOldImageHas() {
    Decoding t = files("ogg-json", T, "name: t, mode: insert");
    assertThat(t.read("{'op_type':'U','before':{'ID':1,'N':2},'after':{'N':3}}"))
        .containsExactly("t: id=1 n=3");
    assertThat(t.decoder.takeTally(true).tables().get("public.t").droppedFields()).isZero();
  }

  @Test
  void colonMayStandBetweenDateAndTime() {
    assertThat(
            files("ogg-json", "CREATE TABLE t (id int PRIMARY KEY, at timestamp)", "name: t")
                .read("{'op_type':'I','after':{'ID':1,'AT':'2020-05-13:15:40:06'}}"))
        .containsExactly("t: id=1 at=2020-05-13 15:40:06");
  }

  @Test
  void positionIsLongerThanALong() {
    Decoding t = files("ogg-json", T, "name: t, order-by: log-position");
    String row = "{'op_type':'I','after':{'ID':1}";
    t.assertAscending(
        row + ",'pos':'00000000000000000000143'}",
        row + ",'pos':'1000'}",
        row + ",'pos':'99999999999999999999998'}",
        row + ",'pos':'99999999999999999999999'}");
    assertThat(t.reject(row + "}").reason()).contains("pos");
  }
}
