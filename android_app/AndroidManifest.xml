<?xml version="1.0" encoding="utf-8"?>
<!-- The build adds the SDK levels and the version. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="org.libsadapt.field">

  <!-- It lets the retraining job outlast a restart of the phone. -->
  <uses-permission android:name="android.permission.RECEIVE_BOOT_COMPLETED" />
  <!-- Asked for only when the operator switches positions on. -->
  <uses-permission android:name="android.permission.ACCESS_FINE_LOCATION" />
  <uses-permission android:name="android.permission.ACCESS_COARSE_LOCATION" />
  <uses-feature android:name="android.hardware.location" android:required="false" />

  <!-- The runtime is executed, so its files must be extracted. -->
  <application
      android:name="org.libsadapt.android.AnalyserApplication"
      android:allowBackup="false"
      android:extractNativeLibs="true"
      android:hasFragileUserData="true"
      android:icon="@mipmap/icon"
      android:label="libsadapt"
      android:theme="@style/Field"
      android:usesCleartextTraffic="false">

    <!-- WebView would otherwise report to its maker through another process. -->
    <meta-data android:name="android.webkit.WebView.MetricsOptOut" android:value="true" />
    <meta-data android:name="android.webkit.WebView.EnableSafeBrowsing" android:value="false" />

    <!-- Icons on home screens refer to this name, and the scheduled job to the service's. -->
    <activity
        android:name="org.libsadapt.android.FieldActivity"
        android:configChanges="orientation|screenSize|smallestScreenSize|screenLayout|keyboard|keyboardHidden|navigation|uiMode"
        android:exported="true"
        android:launchMode="singleTask"
        android:windowSoftInputMode="adjustResize">
      <intent-filter>
        <action android:name="android.intent.action.MAIN" />
        <category android:name="android.intent.category.LAUNCHER" />
      </intent-filter>
      <!-- Several files of mixed types are shared as */*, which these types match. -->
      <intent-filter>
        <action android:name="android.intent.action.SEND" />
        <action android:name="android.intent.action.SEND_MULTIPLE" />
        <action android:name="android.intent.action.VIEW" />
        <category android:name="android.intent.category.DEFAULT" />
        <data android:mimeType="text/*" />
        <data android:mimeType="application/csv" />
        <data android:mimeType="application/octet-stream" />
        <!-- What Android takes an .asc file for. -->
        <data android:mimeType="application/pgp-signature" />
        <data android:mimeType="application/pgp-keys" />
      </intent-filter>
    </activity>

    <service
        android:name="org.libsadapt.android.RetrainingJob"
        android:exported="false"
        android:permission="android.permission.BIND_JOB_SERVICE" />
  </application>
</manifest>
