"""Findings: breaches weighed against the policy, with positions, witnesses and waivers."""
