package dev.plumline.format.maxwell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import org.junit.jupiter.api.Test;

class MaxwellJsonTest extends DecodingTest {
  @Test
  void flagsAndBinaryUuidsHaveMysqlsMeaning() {
    assertThat(
            files("maxwell-json", "CREATE TABLE t (id uuid PRIMARY KEY, f boolean)", "name: t")
                .read("{'type':'insert','data':{'id':'mj5cEH1CS4+mwS8OjXtqWQ==','f':2}}"))
        .containsExactly("t: id=9a3e5c10-7d42-4b8f-a6c1-2f0e8d7b6a59 f=true");
  }

  @Test
  void singleBitGoesIntoAColumnOfNumbers() {
    assertThat(
            files("maxwell-json", T, "name: t").read("{'type':'insert','data':{'id':1,'n':true}}"))
        .containsExactly("t: id=1 n=1");
  }

  @Test
  void bitIsNeitherPaddedToALimitNorTakenForBytes() {
    Decoding t =
        files(
            "maxwell-json",
            "CREATE TABLE t (id int PRIMARY KEY, v varbit(64), b bytea, f boolean)",
            "name: t");

    assertThat(t.read("{'type':'insert','data':{'id':1,'v':5,'f':1}}"))
        .containsExactly("t: id=1 v=101 f=true");
    assertThat(t.reject("{'type':'insert','data':{'id':1,'b':1000}}").reason())
        .contains("not bytes");
  }

  @Test
  void rowsChangeAndOldShowsAChangedKey() {
    assertThat(
            files("maxwell-json", T, "name: t, from: shop.t")
                .read(
                    "{'database':'shop','table':'t','type':'insert','data':{'id':1,'a':null}}",
                    "{'database':'shop','table':'t','type':'update','data':{'id':2,'a':'x'},'old':{'id':1}}",
                    "{'database':'shop','table':'t','type':'delete','data':{'id':2,'a':'x'}}"))
        .containsExactly("t: id=1 a=NULL", "t delete: id=1", "t: id=2 a=x", "t delete: id=2");
  }

  @Test
  void timeIsInSecondsAndBinaryInBase64() {
    Decoding t =
        files(
            "maxwell-json",
            "CREATE TABLE t (id int PRIMARY KEY, b bytea, bits bit(3), ms bigint)",
            "name: t, fields: {ms: $source-time}");
    assertThat(t.read("{'type':'insert','ts':1699253290,'data':{'id':1,'b':'AP8=','bits':2}}"))
        .containsExactly("t: id=1 b=\\x00ff bits=010 ms=1699253290000");
    assertThat(t.reject("{'type':'insert','data':{'id':1,'b':'?'}}").reason()).contains("base64");
  }

  @Test
  void onlyBootstrapInsertIsARow() {
    Decoding t = files("maxwell-json", T, "name: t");
    assertThat(
            t.read(
                "{'type':'bootstrap-start','data':{}}",
                "{'type':'bootstrap-insert','data':{'id':1}}",
                "{'type':'bootstrap-complete','data':{}}",
                "{'type':'table-alter','old':{},'def':{}}"))
        .containsExactly("t: id=1");
    assertThat(t.decoder.takeTally(true).skipped()).isEqualTo(3);
    assertThat(t.reject("{'type':'INSERT','data':[]}").reason()).contains("source.format");
  }

  @Test
  void rowWithoutXoffsetIsTheLastOfItsPosition() {
    Decoding t = files("maxwell-json", T, "name: t, order-by: log-position");
    String row = "{'type':'insert','data':{'id':1}";
    t.assertAscending(
        row + ",'position':'m.000006:99','xoffset':9}",
        row + ",'position':'m.000006:99','xoffset':10}",
        row + ",'position':'m.000006:99','commit':true}",
        row + ",'position':'m.000006:100','xoffset':0}",
        row + ",'position':'m.000007:4','xoffset':0}");
    assertThat(t.reject(row + "}").reason()).contains("output_binlog_position");
  }
}
