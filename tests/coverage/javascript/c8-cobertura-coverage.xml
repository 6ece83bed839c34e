<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "http://cobertura.sourceforge.net/xml/coverage-04.dtd">
<coverage lines-valid="34" lines-covered="27" line-rate="0.7940999999999999" branches-valid="8" branches-covered="6" branch-rate="0.75" timestamp="1798187884860" complexity="0" version="0.1">
  <sources>
    <source>/ci/shop</source>
  </sources>
  <packages>
    <package name="main" line-rate="0.7940999999999999" branch-rate="0.75">
      <classes>
        <class name="cart.js" filename="src/cart.js" line-rate="0.7940999999999999" branch-rate="0.75">
          <methods>
            <method name="round" hits="1" signature="()V">
              <lines>
                <line number="2" hits="1"/>
              </lines>
            </method>
            <method name="half" hits="0" signature="()V">
              <lines>
                <line number="3" hits="0"/>
              </lines>
            </method>
            <method name="total" hits="1" signature="()V">
              <lines>
                <line number="5" hits="1"/>
              </lines>
            </method>
            <method name="refund" hits="0" signature="()V">
              <lines>
                <line number="12" hits="0"/>
              </lines>
            </method>
            <method name="get size" hits="1" signature="()V">
              <lines>
                <line number="19" hits="1"/>
              </lines>
            </method>
            <method name="set size" hits="0" signature="()V">
              <lines>
                <line number="23" hits="0"/>
              </lines>
            </method>
            <method name="clear" hits="0" signature="()V">
              <lines>
                <line number="27" hits="0"/>
              </lines>
            </method>
            <method name="checkout" hits="1" signature="()V">
              <lines>
                <line number="30" hits="1"/>
              </lines>
            </method>
          </methods>
          <lines>
            <line number="1" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="2" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="3" hits="1" branch="false"/>
            <line number="4" hits="1" branch="false"/>
            <line number="5" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="6" hits="1" branch="true" condition-coverage="0% (0/1)"/>
            <line number="7" hits="0" branch="false"/>
            <line number="8" hits="0" branch="false"/>
            <line number="9" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="10" hits="1" branch="false"/>
            <line number="11" hits="1" branch="false"/>
            <line number="12" hits="1" branch="false"/>
            <line number="13" hits="0" branch="false"/>
            <line number="14" hits="0" branch="false"/>
            <line number="15" hits="0" branch="false"/>
            <line number="16" hits="1" branch="false"/>
            <line number="17" hits="1" branch="false"/>
            <line number="18" hits="1" branch="false"/>
            <line number="19" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="20" hits="1" branch="false"/>
            <line number="21" hits="1" branch="false"/>
            <line number="22" hits="1" branch="false"/>
            <line number="23" hits="1" branch="false"/>
            <line number="24" hits="0" branch="false"/>
            <line number="25" hits="0" branch="false"/>
            <line number="26" hits="1" branch="false"/>
            <line number="27" hits="1" branch="false"/>
            <line number="28" hits="1" branch="false"/>
            <line number="29" hits="1" branch="false"/>
            <line number="30" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="31" hits="1" branch="true" condition-coverage="0% (0/1)"/>
            <line number="32" hits="1" branch="false"/>
            <line number="33" hits="1" branch="false"/>
            <line number="34" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
  </packages>
</coverage>
