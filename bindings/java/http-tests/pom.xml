<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.halfopen</groupId>
    <artifactId>halfopen-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>halfopen-http-tests</artifactId>
  <description>Contract tests for the HttpClient and OkHttp integrations, against real servers</description>

  <dependencies>
    <dependency>
      <groupId>dev.halfopen</groupId>
      <artifactId>halfopen-okhttp</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
