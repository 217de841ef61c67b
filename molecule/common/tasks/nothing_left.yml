---
- name: Assert that nothing is left in namespace {{ emptied }}
  vars:
    namespace_in_use: >-
      {{ lookup('kubectl', 'get namespaces') | selectattr('metadata.name', 'eq', emptied)
         | selectattr('status.phase', 'eq', 'Active') | list }}
  ansible.builtin.assert:
    that:
      - lookup('kubectl', 'get all,secrets,persistentvolumeclaims --namespace ' ~ emptied) == []
      - namespace_in_use == []
